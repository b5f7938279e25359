"""What the cells of mask.tif, clusters.tif and coverage.tif hold."""

from enum import IntEnum

CLEAR, FOUND, NOT_JUDGED = 0, 1, 255
FINDING_CLUSTER = 100


class Coverage(IntEnum):
    UNSEEN = 0
    JUDGED = 1
    FEW_VIEWS = 2
    SHADED = 3  # or hidden, or clipped
    VIEWS_ALIKE = 4
    VIEWS_AT_ODDS = 5  # or the ground is too uneven for things of the size that clear stands for
    NO_HOT_SPOT = 6
    FAINT_SIGN = 7


class GroundKind(IntEnum):
    NATURAL = 1  # with a hot spot
    SMOOTH = 2  # with little or none
    RAISED = 3
