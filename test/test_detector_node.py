import signal
import subprocess
import time

import cv2
import numpy as np
import pytest

from camo_bringup.demo.meadow import DECOY
from camo_common.bags import Bag
from camo_common.encodings import decode_image, stamp_ns

from helpers import iou

msg = pytest.importorskip("camo_msgs.msg", reason="ROS 2 and camo_msgs are not installed")
from rclpy.qos import qos_profile_sensor_data  # noqa: E402
from sensor_msgs.msg import Image  # noqa: E402

from ros_bench import values  # noqa: E402

NODE = "camo_detector"


def test_a_played_bag_gives_the_true_masks_and_those_of_the_python_call(ros, bags, passes, detector):
    masks, scores, overlays = (ros.collect(Image, f"{NODE}/{name}") for name in ("mask", "probability", "overlay"))
    detections = ros.collect(msg.DetectionArray, f"{NODE}/detections")
    ros.start(NODE, image_transport="compressed")
    ros.state(NODE, "no camera")
    ros.play(bags[0], rate=2)
    last = passes[0][-1].time_ns
    ros.until(lambda: all(heard and stamp_ns(heard[-1]) == last for heard in (masks, scores, overlays, detections)))

    truths = {exposure.time_ns: exposure.material == DECOY for exposure in passes[0]}
    with Bag(bags[0]) as bag:
        pictures = {stamp_ns(image): decode_image(image) for _, _, image in bag.messages(bag.camera_topics())}
    got = {stamp_ns(mask): decode_image(mask)[..., 0] for mask in masks}
    assert {(m.encoding, m.width, m.height, m.header.frame_id) for m in masks + scores} == {
        ("mono8", 640, 480, "camera_optical_frame")
    }
    for stamp, mask in got.items():
        assert np.array_equal(mask, detector(pictures[stamp]).mask)
    overlaps = [iou(mask, truths[stamp]) for stamp, mask in got.items() if truths[stamp].sum() > 2000]
    assert len(overlaps) >= 5
    assert np.median(overlaps) > 0.5
    assert any(detection.confirmed for array in detections for detection in array.detections)
    assert not any(detection.confirmed for detection in detections[0].detections)


def test_it_hears_any_camera_and_outlives_bad_frames(ros, passes):
    masks = ros.collect(Image, f"{NODE}/mask")
    node = ros.start(NODE, stale_after=1)
    ros.state(NODE, "no camera")

    publisher, send = ros.camera(np.zeros((48, 64, 3), np.uint8), qos_profile_sensor_data)
    ros.state(NODE, "nothing seen", meanwhile=send)
    ros.until(lambda: masks, meanwhile=send)
    assert (masks[-1].width, masks[-1].header.frame_id, any(masks[-1].data)) == (64, "eye", False)
    ros.node.destroy_publisher(publisher)
    ros.state(NODE, "stale")

    publisher, send = ros.camera(cv2.resize(passes[0][7].picture, (1920, 1080)))
    for bad in (Image(), Image(width=9, height=9, step=27, encoding="bgr8"), Image(encoding="hologram")):
        ros.state(NODE, "bad frame", meanwhile=lambda bad=bad: publisher.publish(bad))
    status = ros.state(NODE, "detecting", meanwhile=send)
    ros.until(lambda: masks[-1].width == 1920, meanwhile=send)
    assert int(values(status)["frames_bad"]) >= 3
    assert values(status)["backend"].startswith(("OpenVINO", "TensorRT"))
    (subscription,) = ros.node.get_subscriptions_info_by_topic(publisher.topic_name)
    assert subscription.qos_profile.reliability.name == "RELIABLE"

    node.send_signal(signal.SIGINT)
    assert node.wait(20) == 0


def test_lifecycle_and_parameters(ros, passes):
    masks = ros.collect(Image, f"{NODE}/mask")
    _, send = ros.camera(passes[0][7].picture)
    node = ros.start(NODE, autostart=False)
    ros.state(NODE, "unconfigured")
    assert ros.set(NODE, "model", "/no/such/model").successful
    assert not ros.transition(NODE, "configure")
    assert "/no/such/model is no model" in ros.state(NODE, "cannot start").message
    assert ros.set(NODE, "model", "").successful

    for label in ("configure", "cleanup", "configure", "activate", "deactivate"):
        assert ros.transition(NODE, label)
    ros.state(NODE, "inactive", meanwhile=send)
    assert not masks
    assert ros.transition(NODE, "activate")
    ros.until(lambda: masks, meanwhile=send)

    for name, value, reason in [
        ("threshold", 7, "from 0 to 1"),
        ("preset", "best", "one of"),
        ("preset", "fast", "clean"),
    ]:
        refused = ros.set(NODE, name, value)
        assert not refused.successful
        assert reason in refused.reason
    area = np.count_nonzero(masks[-1].data)
    assert ros.set(NODE, "threshold", 0.05).successful
    ros.until(lambda: np.count_nonzero(masks[-1].data) > area, meanwhile=send)
    assert ros.transition(NODE, "active_shutdown")
    node.terminate()
    assert node.wait(20) == 0


def test_cv_bridge_reads_the_images_and_the_trap_saves_them(ros, cv_bridge, passes, detector, tmp_path):
    bridge, picture = cv_bridge.CvBridge(), passes[0][7].picture[:, :601]  # an odd width
    images = {name: ros.collect(Image, f"{NODE}/{name}") for name in ("mask", "probability", "overlay")}
    ros.start(NODE, trap_dir=tmp_path / "trap", use_sim_time=True)  # with a /clock that never comes
    _, send = ros.camera(picture)
    ros.until(lambda: all(images.values()) and list(tmp_path.glob("trap/*.json")), meanwhile=send)
    found = detector(picture)
    assert np.array_equal(bridge.imgmsg_to_cv2(images["mask"][0], "mono8"), found.mask)
    assert np.array_equal(bridge.imgmsg_to_cv2(images["probability"][0], "mono8"), found.score)
    assert np.array_equal(bridge.imgmsg_to_cv2(images["overlay"][0], "rgb8")[:20, :, ::-1], picture[:20])
    assert np.array_equal(cv2.imread(str(min(tmp_path.glob("trap/*_mask.png"))), 0), found.mask)
    assert int(values(ros.state(NODE, "detecting", meanwhile=send))["trap_saved"]) >= 1


def test_vision_msgs(ros, passes, detector):
    vision = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not installed")
    arrays = ros.collect(vision.Detection2DArray, f"{NODE}/detections_2d")
    ros.start(NODE)
    ros.until(lambda: arrays, meanwhile=ros.camera(passes[0][7].picture)[1])
    (heard,), (found,) = arrays[0].detections, detector(passes[0][7].picture).detections
    box, middle = heard.bbox, heard.bbox.center.position
    assert (middle.x - box.size_x / 2, middle.y - box.size_y / 2, box.size_x, box.size_y) == found.box
    assert (heard.id, heard.header.frame_id, heard.results[0].hypothesis.score) == ("1", "eye", found.confidence)


def test_unheard_it_only_checks_and_lost_frames_are_reported(ros):
    node = ros.start(NODE, preset="fast")
    _, send = ros.camera(np.zeros((480, 640, 3), np.uint8))
    status = ros.state(NODE, "nothing seen: nobody subscribes", meanwhile=send)
    assert values(status)["frames_lost"] == "0"
    ros.until(lambda: float(values(ros.state(NODE, "nothing seen", send))["rate_hz"]) > 0)
    assert float(values(ros.state(NODE, "nothing seen", send))["rate_hz"]) < 2.1

    node.send_signal(signal.SIGSTOP)
    for _ in range(40):  # more than the publisher keeps
        send()
        time.sleep(0.01)
    node.send_signal(signal.SIGCONT)
    assert int(values(ros.state(NODE, "nothing seen: frames are lost", meanwhile=send))["frames_lost"]) > 0


@pytest.mark.parametrize(("name", "value"), [("threshold", 3.5), ("preset", "best"), ("threads", "many")])
def test_a_bad_parameter_at_the_start_is_one_line(ros, name, value):
    done = subprocess.run(ros.command(NODE, **{name: value}), capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert name in line


@pytest.mark.parametrize("name", ["spot_raw", "spot_compressed"])
def test_real_bags(ros, data, detector, name):
    path = data / "bags" / f"{name}.bag"
    with Bag(path) as bag:
        topic = bag.camera_topics()[0]
        _, _, image = next(bag.messages([topic]))
    compressed = hasattr(image, "format")
    masks = ros.collect(Image, f"{NODE}/mask")
    ros.start(NODE, image_transport="compressed" if compressed else "raw")
    ros.state(NODE, "no camera")
    ros.play(path, rate=10, remaps={topic: "image/compressed" if compressed else "image"})
    ros.until(lambda: masks)
    assert stamp_ns(masks[0]) == stamp_ns(image)
    assert np.array_equal(decode_image(masks[0])[..., 0], detector(decode_image(image)).mask)
