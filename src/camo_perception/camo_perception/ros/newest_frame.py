"""A worker thread that takes the newest frame whenever it is free, so that latency never builds up."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

MEASURED_FRAMES = 30


class NewestFrame:
    def __init__(self, work: Callable[[Any], bool]) -> None:
        """`work` says whether the frame counts towards the rate and the latency."""
        self.dropped = 0
        self._work = work
        self._waiting: tuple[Any, float] | None = None  # with its time of arrival
        self._finished: deque[tuple[float, float]] = deque(maxlen=MEASURED_FRAMES)  # arrival and end
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def offer(self, frame: Any) -> None:
        with self._changed:
            self.dropped += self._waiting is not None
            self._waiting = frame, time.monotonic()
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def rate_and_latency(self) -> tuple[float, float]:
        """Frames a second, and mean seconds from arrival to the end of the work, over the last frames."""
        if not (finished := self._finished.copy()):
            return 0.0, 0.0
        latency = sum(end - arrival for arrival, end in finished) / len(finished)
        return len(finished) / (time.monotonic() - finished[0][0]), latency

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                if self._closed or not self._waiting:
                    return
                (frame, arrival), self._waiting = self._waiting, None
            if self._work(frame):
                self._finished.append((arrival, time.monotonic()))
