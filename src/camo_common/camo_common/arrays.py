"""Names for the kinds of array that cross module borders."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# (row, column, BGR) bytes, as OpenCV has them.
Bgr = Array
