"""Arrays as ROS images."""

import array

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from camo_common.arrays import Array


def to_image(picture: Array, header: Header) -> Image:
    """Grey bytes as mono8, and BGR ones as bgr8."""
    picture = np.ascontiguousarray(picture)
    data = array.array("B")  # rclpy would check any other type byte by byte
    data.frombytes(picture.data.cast("B"))
    height, width = picture.shape[:2]
    encoding = "mono8" if picture.ndim == 2 else "bgr8"
    return Image(header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data)
