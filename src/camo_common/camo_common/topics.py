"""Topics' names as the names of files and namespaces."""

import re


def topic_folder(topic: str) -> str:
    """/camera/image_raw gives camera_image_raw."""
    return re.sub(r"\W", "_", topic.strip("/"))
