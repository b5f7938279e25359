"""The checks that need no ROS traffic. Imports are late, since a broken one is among the things to find."""

import importlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime, timezone
from importlib.util import find_spec
from pathlib import Path

from camo_bringup.doctor.remark import Remark
from camo_common.files import nearest_folder
from camo_perception.model_folder import ModelFolder
from camo_perception.settings import DetectorSettings, ModelSettings

# Between them these import every library that a node or a command needs.
MODULES = (
    "camo_perception.detect_files",
    "camo_perception.runtime.openvino_cpu",
    "brdf_mapping.map_passes",
    *("huggingface_hub", "onnx", "pvlib", "rosbags.highlevel", "tzfpy"),
)
PIP = "run `pip install --user . 'numpy<2'` in camo's checkout"
WRITTEN = datetime(2027, 1, 1, tzinfo=timezone.utc)  # no true clock shows a time before this code
LEAST_DISK, LEAST_SHARED_MEMORY = 2e9, 256e6


def install() -> Iterator[Remark]:
    if broken := dict.fromkeys(filter(None, map(_import_failure, MODULES))):
        yield from (Remark("FAULT", f"a library does not load: {cause}", PIP) for cause in broken)
        return
    import cv2
    import numpy

    libraries = f"Python {sys.version.split()[0]}, numpy {numpy.__version__}, OpenCV {cv2.__version__}"
    if tuple(map(int, cv2.__version__.split(".")[:2])) < (4, 11):
        yield Remark("FAULT", f"{libraries}: camo needs OpenCV 4.11 or later", PIP)
    else:
        yield Remark("ok", libraries)

    if not (ros := find_spec("rclpy")):
        yield Remark("note", "there is no ROS 2, which only the nodes need", "source its setup.bash, or `make install`")
    elif str(ros.origin).startswith("/opt/ros/") and int(numpy.__version__[0]) > 1:
        yield Remark("FAULT", "ROS 2 from apt is built for numpy 1", PIP)
    elif cause := _import_failure("camo_perception.ros.detector_node") or _import_failure(
        "brdf_mapping.ros.mapper_node"
    ):
        yield Remark("FAULT", f"the nodes do not load: {cause}", "run `colcon build`, and source install/setup.bash")
    else:
        yield Remark("ok", "ROS 2, and both nodes")


def _import_failure(module: str) -> str:
    try:
        importlib.import_module(module)
    except Exception as error:  # a library built for another numpy raises all sorts
        return " ".join(str(error).split())
    return ""


def model(settings: ModelSettings) -> Iterator[Remark]:
    name = settings.model or settings.preset
    if _is_prepared(settings):
        yield Remark("ok", f"{name} is prepared, and needs no network")
    else:
        option = f"--model {name}" if settings.model else f"--preset {name}"
        yield Remark("FAULT", f"{name} is not prepared", f"run `camo prepare {option}` while there is a network")


def _is_prepared(settings: ModelSettings) -> bool:
    from camo_perception.prepare import prepared_file

    return prepared_file(ModelFolder.open(settings.model or settings.preset)).exists()


def back_end(settings: ModelSettings) -> Iterator[Remark]:
    import numpy as np

    from camo_perception.detector import Detector

    if not _is_prepared(settings):
        yield Remark("note", "not checked, since the model is not prepared")
        return
    detector = Detector(DetectorSettings(**vars(settings)), build="never")
    backend, frame = detector.backend, np.zeros((480, 640, 3), np.uint8)
    detector(frame)
    start = time.perf_counter()
    detector(frame)
    yield Remark("ok", f"{backend.description}: {1000 * (time.perf_counter() - start):.0f} ms a frame")
    if backend.problem:
        yield Remark("FAULT", f"the GPU is not in use, since {backend.problem}", "see docs/jetson.md")


def clock() -> Iterator[Remark]:
    now = datetime.fromtimestamp(time.time(), timezone.utc)
    shown = f"it is {now:%Y-%m-%d %H:%M} UTC"
    mend = "set it before flying, by NTP, by chrony from the GPS, or with `sudo date -s`: the sun's place follows it"
    if now < WRITTEN:
        yield Remark("FAULT", f"{shown}, so the clock is not set", mend)
    elif shutil.which("timedatectl") and _output("timedatectl", "show", "--value", "-p", "NTPSynchronized") == "no":
        yield Remark("note", f"{shown}, but nothing has set the clock since boot", f"if that is wrong, {mend}")
    else:
        yield Remark("ok", shown)


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def disk(survey_dir: Path) -> Iterator[Remark]:
    nearest = nearest_folder(survey_dir)
    free = shutil.disk_usage(nearest).free
    if not os.access(nearest, os.W_OK):
        yield Remark("FAULT", f"{nearest} cannot be written to", "give the mapper another survey_dir")
    elif free < LEAST_DISK:
        yield Remark(
            "FAULT", f"{survey_dir} has only {free / 1e9:.1f} GB free", "make room, or give another survey_dir"
        )
    else:
        yield Remark("ok", f"{survey_dir} has {free / 1e9:.0f} GB free")
    if (shared := Path("/dev/shm")).is_dir() and (free := shutil.disk_usage(shared).free) < LEAST_SHARED_MEMORY:
        mend = "run `fastdds shm clean`, or start the container with --ipc=host"
        yield Remark("note", f"{shared} has only {free / 1e6:.0f} MB free, and each node takes 64 for images", mend)
