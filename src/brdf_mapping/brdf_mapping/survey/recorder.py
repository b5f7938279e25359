"""Chooses the frames of a stream to keep, and splits it into passes. Bags and the node both go through this."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from brdf_mapping.settings import RecordSettings
from brdf_mapping.survey.frame import Frame, Place, Shot, metres_between
from brdf_mapping.survey.sensors import Sensors
from brdf_mapping.survey.store import Survey
from camo_common.arrays import Bgr
from camo_common.encodings import decode_image, stamp_ns
from camo_common.errors import CamoError
from camo_common.pictures import decode_picture, encode_picture

# How long and how many images wait for the GPS and attitude that follow them.
WAIT_NS = 2 * 10**9
MOST_WAITING = 30
PATIENCE_FOR_MARKS = 1.5  # of the spacing: the detector skips frames, and one that it looked at is worth more
CANNOT_STORE = "it cannot be stored"
NO_FIX = "there is no GPS fix near its stamp: check that the receiver has one, and stamps with the camera's clock"


class Recorder:
    def __init__(self, survey_for: Callable[[Place], Survey], settings: RecordSettings) -> None:
        """`survey_for` gives the survey that a pass at some place goes into."""
        self.sensors = Sensors(settings)
        self.images_seen = 0
        self.skipped: Counter[str] = Counter()  # by cause
        self.problem = ""  # why the latest image was skipped
        self.survey: Survey | None = None  # of the latest pass
        self.open_pass: int | None = None
        self.on_pass_end: Callable[[Survey], None] = lambda survey: None
        self.on_frame: Callable[[Survey, Frame], None] = lambda survey, frame: None
        self.true_time: Callable[[int], int] = lambda stamp: stamp
        self._survey_for = survey_for
        self._waiting: deque[Any] = deque()
        self._images = 0  # in the open pass
        self._last_time: int | None = None
        self._last_kept: Shot | None = None
        self._last_place: Place | None = None
        self._paused = False

    def add_image(self, image: Any) -> None:
        self.images_seen += 1
        self._waiting.append(image)
        self.catch_up()

    def catch_up(self, *, wait: bool = True) -> None:
        """Deals with the images whose sensor readings have come, or with all."""
        while self._waiting:
            stamp = stamp_ns(self._waiting[0])
            overdue = len(self._waiting) > MOST_WAITING or abs(stamp_ns(self._waiting[-1]) - stamp) > WAIT_NS
            if wait and not overdue and not self.sensors.have_reached(stamp):
                return
            try:
                self._consider(self._waiting.popleft(), stamp)
                self.problem = ""
            except (CamoError, OSError) as error:
                self.problem = f"{CANNOT_STORE}: {error.strerror}" if isinstance(error, OSError) else str(error)
                self.skipped[self.problem] += 1

    def start_pass(self) -> None:
        self.end_pass()
        self._paused, self._last_kept = False, None

    def end_pass(self, *, pause: bool = False) -> None:
        """With `pause`, nothing more is kept until `start_pass` or a gap in the stamps."""
        self.catch_up(wait=False)
        self._close_pass()
        self._paused |= pause

    def shift_time(self, by_ns: int) -> None:
        """The clock has jumped by that much, which is no gap if the stamps follow it."""
        if self._last_time is not None and self.true_time(self._last_time) != self._last_time:
            self._last_time += by_ns
            self._last_kept = self._last_kept and replace(self._last_kept, time_ns=self._last_kept.time_ns + by_ns)

    def _close_pass(self) -> None:
        ended, self.open_pass, self._images = self.open_pass, None, 0
        if ended and self.survey:
            self.on_pass_end(self.survey)

    def _consider(self, image: Any, stamp: int) -> None:
        settings = self.sensors.settings
        gap_ns, time_ns = settings.pass_gap * 1e9, self.true_time(stamp)
        if self._last_time is not None and not -WAIT_NS < time_ns - self._last_time < gap_ns:
            self._close_pass()
            self._paused, self._last_kept = False, None
        elif self._last_kept and time_ns - self._last_kept.time_ns > gap_ns:
            self._close_pass()  # it has landed, and the camera runs on
        self._last_time = time_ns
        if self._paused:
            return
        self._images += 1
        if not (position := self.sensors.position(stamp)):
            raise CamoError(NO_FIX)
        place, height = position
        step, self._last_place = metres_between(place, self._last_place or place), place
        moved = metres_between(place, self._last_kept.place) if self._last_kept else math.inf
        may_wait = self.sensors.lacks_marks(stamp) and moved + step < PATIENCE_FOR_MARKS * settings.frame_spacing
        if moved < settings.frame_spacing or may_wait:
            return

        picture = decode_image(image)
        attitude, measured = self.sensors.attitude(stamp, image.header.frame_id)
        lens = self.sensors.lens((picture.shape[1], picture.shape[0]))
        shot = Shot(time_ns, place, height, tuple(attitude.as_quat().tolist()), measured, lens)
        survey = self._survey_for(place)
        if not survey.holds(shot):  # a bag that loops, or is given twice
            if self.open_pass and survey is not self.survey:
                self._close_pass()
                self._images = 1
            self.survey, self.open_pass = survey, self.open_pass or survey.new_pass()
            marks = self.sensors.marks(stamp, lens.size)
            self.on_frame(survey, survey.add(self.open_pass, self._images, _as_jpeg(image, picture), shot, marks))
        self._last_kept = shot


def _as_jpeg(image: Any, picture: Bgr) -> bytes:
    """The camera's own JPEG if it shows the picture as it is, since encoding again loses detail."""
    sent = bytes(image.data) if hasattr(image, "format") else b""
    if sent.startswith(b"\xff\xd8") and np.array_equal(decode_picture(sent, upright=False), picture):
        return sent
    return encode_picture(picture, ".jpg", quality=95)
