import os

import cv2
import pytest

from camo_bringup.demo.flight import STARTS, fly
from camo_bringup.demo.meadow import Meadow
from camo_bringup.demo.recording import pass_messages, write_bag

from helpers import DATA, camo

os.environ |= {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_DOMAIN_ID": str(30 + os.getpid() % 60),
    "ROS_PYTHON_CHECK_FIELDS": "1",
    "OMP_WAIT_POLICY": "PASSIVE",  # tests run side by side, and idle threads must not spin
}
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

OFFLINE = """
import sys
def note(text):
    with open({log!r}, "a") as file:
        print(text, file=file)
def forbid(event, arguments):
    is_telemetry = event == "import" and arguments[0] == "openvino_telemetry"
    if is_telemetry or event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        note((event, arguments[:2]))
        raise OSError("there is no network")
note("watching")
sys.addaudithook(forbid)
"""


@pytest.fixture(scope="session")
def meadow():
    return Meadow.grown(seed=1)  # not the demo's


@pytest.fixture(scope="session")
def passes(meadow):
    return [list(fly(meadow, start)) for start in STARTS]


@pytest.fixture(scope="session")
def bags(passes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    return [write_bag(folder / f"pass_{n}", pass_messages(one, n)) for n, one in enumerate(passes, 1)]


@pytest.fixture(scope="session")
def mapped(bags, tmp_path_factory):
    """What `camo map` writes for the bags."""
    out = tmp_path_factory.mktemp("mapped")
    camo("map", *bags, "--out", out)
    return out


@pytest.fixture(scope="session")
def detector():
    from camo_perception.detector import Detector

    return Detector()


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("CAMO_DATA does not name the folder of public data")
    return DATA


@pytest.fixture
def offline(detector, tmp_path_factory):
    """An environment in which Python, and any Python that it starts, must look up no name and reach no address."""
    folder = tmp_path_factory.mktemp("offline")
    (folder / "sitecustomize.py").write_text(OFFLINE.format(log=str(folder / "attempts")))
    environment = {name: value for name, value in os.environ.items() if name != "CI"}  # it hides OpenVINO's telemetry
    yield environment | {
        "PYTHONPATH": os.pathsep.join([str(folder), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
    }
    assert set((folder / "attempts").read_text().splitlines()) == {"watching"}


@pytest.fixture
def cv_bridge(monkeypatch):
    """PyPI's build reads a type's channels where OpenCV 4 keeps them. OpenCV 5 has moved them."""
    pytest.importorskip("sensor_msgs.msg", reason="ROS 2 is not installed")
    module = pytest.importorskip("cv_bridge")
    monkeypatch.setattr("cv_bridge.boost.cv_bridge_boost.CV_MAT_CNWrap", lambda kind: kind // cv2.CV_8UC2 + 1)
    return module


@pytest.fixture
def ros(tmp_path):
    pytest.importorskip("camo_msgs.msg", reason="ROS 2 and camo_msgs are not installed")
    from ros_bench import Bench

    with Bench(tmp_path) as bench:
        yield bench
