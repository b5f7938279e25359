"""What the cells of mask.tif hold."""

CLEAR, FOUND, NOT_JUDGED = 0, 1, 255
