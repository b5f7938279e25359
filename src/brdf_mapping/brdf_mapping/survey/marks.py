"""What a frame detector saw in one picture, as plain data. This package knows no detector."""

import json
from dataclasses import asdict, dataclass

import cv2
import numpy as np

from camo_common.regions import Region


@dataclass(frozen=True)
class Mark:
    outline: list[list[float]]  # x and y as shares of the picture's width and height, in the sensor's own rows
    confidence: float

    @classmethod
    def of_region(cls, region: Region, size: tuple[int, int], confidence: float) -> "Mark":
        outlines, _ = cv2.findContours(region.inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return cls(((outlines[0][:, 0] + region.box[:2] + 0.5) / size).tolist(), confidence)

    @classmethod
    def of_box(cls, box: tuple[int, ...], size: tuple[int, int], confidence: float) -> "Mark":
        """The ellipse in it. The views' vote then finds the shape that they share."""
        angles, halves = np.linspace(0, 2 * np.pi, 16, endpoint=False), np.divide(box[2:], 2)
        corners = box[:2] + halves + halves * np.column_stack([np.cos(angles), np.sin(angles)])
        return cls((corners / size).round(4).tolist(), confidence)


def marks_to_json(marks: list[Mark]) -> bytes:
    return json.dumps(list(map(asdict, marks)), allow_nan=False).encode()


def marks_from_json(content: bytes) -> list[Mark]:
    return [Mark(**values) for values in json.loads(content)]
