"""A second look at what a first one found: centred on it, closer, and mirrored."""

from collections.abc import Callable, Iterable, Iterator

import cv2

from camo_common.arrays import Array, Bgr
from camo_perception.tiles import Window

Scorer = Callable[[Iterable[Bgr]], Iterator[Array]]


def window_around(box: tuple[int, ...], least_side: int, shape: tuple[int, ...], room: float) -> Window:
    """`room` times the box (left, top, width, height), moved so that it lies in the frame."""

    def span(start: int, length: int, limit: int) -> slice:
        side = min(limit, max(least_side, round(room * length)))
        first = min(max(0, start + (length - side) // 2), limit - side)
        return slice(first, first + side)

    return span(box[1], box[3], shape[0]), span(box[0], box[2], shape[1])


def look_again(frame: Bgr, windows: list[Window], scorer: Scorer) -> Iterator[Array]:
    """Each window's score, at its own size. An object survives the mirror, and most chance patterns do not."""
    for window, score in zip(windows, scorer(cv2.flip(frame[window], 1) for window in windows), strict=True):
        yield cv2.resize(cv2.flip(score, 1), frame[window].shape[1::-1])
