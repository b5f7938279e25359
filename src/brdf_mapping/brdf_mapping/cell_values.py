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
    VIEWS_AT_ODDS = 5
