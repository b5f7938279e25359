"""Arrays as ROS images, and the topics that carry a camera's."""

import array

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from camo_common.arrays import Array
from camo_common.topics import is_own_output

KINDS = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


def camera_topics(node: Node) -> dict[str, type]:
    """Those that have a publisher now, with their message types."""
    return {
        topic: KINDS[types[0]]
        for topic, types in node.get_topic_names_and_types()
        if types[0] in KINDS and node.count_publishers(topic) and not is_own_output(topic)
    }


def to_image(picture: Array, header: Header) -> Image:
    """Grey bytes as mono8, and BGR ones as bgr8."""
    picture = np.ascontiguousarray(picture)
    data = array.array("B")  # rclpy would check any other type byte by byte
    data.frombytes(picture.data.cast("B"))
    height, width = picture.shape[:2]
    encoding = "mono8" if picture.ndim == 2 else "bgr8"
    return Image(header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data)
