"""The nodes, through their topics; and how long things take to start."""

import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median
from subprocess import DEVNULL

import psutil
import rclpy
from camo_msgs.msg import SurveyStatus
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from brdf_mapping.ros.mapper_node import LATCHED
from camo_bringup.demo.flight import STARTS, fly
from camo_bringup.demo.meadow import Meadow
from camo_common.pictures import resized, write_picture
from camo_perception.detector import Detector
from camo_perception.settings import DetectorNodeSettings

from common import DATA, Row, camo, duration, seconds
from ros_bench import Bench

DETECTOR, MAPPER = "camo_detector", "brdf_mapper"
SIZES = (("VGA", (640, 480), 5), ("1080p", (1920, 1080), 15))  # with the milliseconds allowed
PAUSE = 0.05  # so that each frame finds the node free


def rows(scratch: Path) -> Iterator[Row]:
    picture = list(fly(Meadow.grown(seed=31), STARTS[0]))[7].picture
    write_picture(scratch / "photo.jpg", picture)
    camo("prepare")
    yield Row("`camo --help`", duration(median(camo("--help")[0] for _ in range(5))), target="0.3 s")
    took = median(camo("detect", scratch / "photo.jpg", "--out", scratch / "first")[0] for _ in range(3))
    yield Row("`camo detect`, one photo, start to end", duration(took), target="2 s")
    with Bench(scratch) as ros:
        yield from detector_rows(ros, picture)
    with Bench(scratch) as ros:
        yield from mapper_rows(ros, scratch)


def started(ros: Bench, name: str, **parameters: object) -> psutil.Process:
    return psutil.Process(ros.spawn(*ros.command(name, **parameters), stdout=DEVNULL, stderr=DEVNULL).pid)


def idle_row(name: str, node: psutil.Process) -> Row:
    return Row(f"`{name}` with no camera", f"{node.cpu_percent(10):.1f} % of a core", target="none")


def detector_rows(ros: Bench, picture) -> Iterator[Row]:
    arrivals: list[float] = []
    ros.node.create_subscription(Image, f"{DETECTOR}/mask", lambda _: arrivals.append(time.perf_counter()), 5)
    _, send = ros.camera(picture)
    start, node = time.perf_counter(), started(ros, DETECTOR)
    ros.until(lambda: arrivals, meanwhile=send)
    yield Row(f"`{DETECTOR}`, start to first mask", duration(arrivals[0] - start), target="2 s")

    detector, runs = Detector(DetectorNodeSettings()), []
    run = detector.backend.run
    detector.backend.run = lambda inputs: run(runs.append(one) or one for one in inputs)
    empty = next(fly(Meadow.grown(seed=32, empty=True), STARTS[0])).picture
    for (name, size, target), shown in product(SIZES, (empty, picture)):  # the decoy gets a second look
        frame = resized(shown, *size)
        runs.clear()
        detector(frame)
        _, send = ros.camera(frame)
        settled = time.monotonic() + 2
        ros.until(lambda settled=settled: time.monotonic() > settled)
        whole, alone = [], []
        for _ in range(80):
            time.sleep(PAUSE)
            alone.append(seconds(lambda: [next(run([one])) for one in runs]))
            time.sleep(PAUSE)
            arrivals.clear()
            start = time.perf_counter()
            send()
            while not arrivals:
                rclpy.spin_once(ros.node)
            whole.append(arrivals[0] - start)
        more = f"{1000 * (median(one - other for one, other in zip(whole, alone, strict=True))):+.1f} ms"
        peer = f"{duration(median(alone))}, the model's {len(runs)} run{'s' * (len(runs) > 1)} alone"
        yield Row(f"Image published to mask received, {name}", duration(median(whole)), peer, more, f"+{target} ms")
    peak = int(Path(f"/proc/{node.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
    yield Row(f"`{DETECTOR}`, peak memory at 1080p", f"{peak:.0f} MB", target="600 MB")
    yield idle_row(DETECTOR, node)


def mapper_rows(ros: Bench, scratch: Path) -> Iterator[Row]:
    *earlier, last, meanwhile = bags = sorted((DATA / "surveys" / "open_ground").glob("pass_*"))
    command, _ = camo("map", *earlier, last, "--out", scratch / "map")
    frames = len(list(scratch.glob("map/survey/pass_*/*.jpg"))) // (len(bags) - 1)
    statuses: list[tuple[float, SurveyStatus]] = []
    ros.node.create_subscription(
        SurveyStatus, f"{MAPPER}/status", lambda s: statuses.append((time.monotonic(), s)), LATCHED
    )
    node = started(ros, MAPPER, survey_dir=scratch / "survey", image_transport="compressed", stale_after=1000)
    ros.state(MAPPER, "no camera")
    yield idle_row(MAPPER, node)

    def mapped_at(passes: int) -> float:
        return ros.until(lambda: next((at for at, s in statuses if s.mapped_frames == passes * frames), None), 600)

    ros.play(*earlier, rate=50)
    ros.call(Trigger, f"{MAPPER}/end_pass")
    mapped_at(len(earlier))
    ros.play(last, rate=50)
    start = time.monotonic()
    ros.call(Trigger, f"{MAPPER}/end_pass")
    ros.play(meanwhile, rate=15)
    took = mapped_at(len(bags) - 1) - start
    ros.until(lambda: statuses[-1][0] > start + took + 2)
    kept = f"{statuses[-1][1].frames - frames * (len(bags) - 1)} of {frames} frames stored meanwhile"
    yield Row.against("The node's map after a fifth pass", took, command, "`camo map`", "1x", kept)
