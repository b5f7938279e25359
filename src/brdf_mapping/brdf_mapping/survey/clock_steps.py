"""A robot may record before its clock is set. When the clock then jumps, the frames that it stamped move with it."""

import time

from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.store import Survey

LEAST_STEP_NS = 60 * 10**9  # the sun moves a quarter of a degree meanwhile
SETTLING_SECONDS = 1.0


def boot_time_ns() -> int:
    """When the computer started, by its clock. This changes only when the clock is set."""
    return time.time_ns() - time.clock_gettime_ns(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class ClockSteps:
    def __init__(self) -> None:
        self._boot_ns = boot_time_ns()
        self._stamped: list[tuple[Survey, Frame]] = []
        self._settled_at = 0.0

    @property
    def is_settling(self) -> bool:
        """Just after a step, images with the old stamps are still on their way."""
        return time.monotonic() < self._settled_at

    @property
    def pending_ns(self) -> int:
        """By how much the clock has jumped since `mend`."""
        step = boot_time_ns() - self._boot_ns
        return step if abs(step) >= LEAST_STEP_NS else 0

    def note(self, survey: Survey, frame: Frame) -> None:
        """A frame of a bag, or of a camera with its own clock, is left alone."""
        if abs(time.time_ns() - self.pending_ns - frame.shot.time_ns) < LEAST_STEP_NS / 2:
            self._stamped.append((survey, frame))

    def mend(self, step_ns: int) -> set[Survey]:
        """Gives the surveys that changed."""
        self._boot_ns += step_ns
        self._settled_at = time.monotonic() + SETTLING_SECONDS
        self._stamped = [(survey, survey.shift_time(frame, step_ns)) for survey, frame in self._stamped]
        return {survey for survey, _ in self._stamped}
