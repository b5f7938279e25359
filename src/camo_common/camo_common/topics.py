"""Topics' names."""

import re


def topic_folder(topic: str) -> str:
    """/camera/image_raw gives camera_image_raw."""
    return re.sub(r"\W", "_", topic.strip("/"))


def is_own_output(topic: str) -> bool:
    """A mask or an orthophoto is an image, but no camera."""
    return bool(re.search("/(camo_detector|brdf_mapper)/", topic))
