"""`camo play`: for machines that lack `ros2 bag`, and for ROS 1 bags."""

import importlib
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from camo_common.bags import Bag
from camo_common.errors import CamoError
from camo_common.progress import progress

QUEUE = 50
DISCOVERY_SECONDS = 3.0  # the longest wait for a first subscriber
SETTLING_SECONDS = 1.0  # and for the others after it
log = logging.getLogger(__name__)


@contextmanager
def own_node(name: str, remaps: Sequence[str] = ()) -> Iterator[Node]:
    if odd := [remap for remap in remaps if ":=" not in remap]:
        raise CamoError(f"{odd[0]!r} is no remapping: write FROM:=TO")
    arguments = ["--ros-args", *(part for remap in remaps for part in ("-r", remap))]
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise CamoError(f"ROS cannot start: {' '.join(str(error).split())}") from error
    try:
        yield rclpy.create_node(name)
    finally:
        rclpy.shutdown()


def play_bags(
    paths: Sequence[Path], rate: float, remaps: Sequence[str], *, loop: bool, clock: bool, subscribers: int
) -> None:
    if not rate > 0:
        raise CamoError(f"the rate is {rate}: give one above 0")
    with ExitStack() as stack:
        bags = [stack.enter_context(Bag(path)) for path in paths]
        player = Player(stack.enter_context(own_node("camo_play", remaps)), bags, clock=clock)
        player.await_subscribers(subscribers)
        player.play(rate)
        while loop:
            player.play(rate)


class Player:
    def __init__(self, node: Node, bags: Sequence[Bag], *, clock: bool = False) -> None:
        self._bags = bags
        self._clock = node.create_publisher(Clock, "/clock", 1) if clock else None
        self._publishers = {}
        types = {topic: kind for bag in bags for topic, kind in bag.types.items() if bag.counts[topic]}
        for topic, name in types.items():
            if kind := _message_type(name):
                latched = topic.endswith("/tf_static")
                durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
                qos = QoSProfile(depth=QUEUE, durability=durability)
                self._publishers[topic] = node.create_publisher(kind, topic, qos)
        if not self._publishers:
            raise bags[0].lacks("messages of a type that is installed")
        if unknown := sorted(types.keys() - self._publishers.keys()):
            log.warning("Not playing %s: the message types are not installed", ", ".join(unknown))

    def await_subscribers(self, count: int = 0) -> None:
        """What is published before a subscriber has been discovered never reaches it. 0 waits a little for one."""
        deadline = math.inf if count else time.monotonic() + DISCOVERY_SECONDS
        while time.monotonic() < deadline and self._most_subscribers() < max(count, 1):
            time.sleep(0.05)
        time.sleep(SETTLING_SECONDS)

    def _most_subscribers(self) -> int:
        return max(
            (one.get_subscription_count() for topic, one in self._publishers.items() if "/tf" not in topic), default=0
        )

    def play(self, rate: float, wait: Callable[[float], None] = time.sleep) -> None:
        for bag in self._bags:
            total = sum(bag.counts.get(topic, 0) for topic in self._publishers)
            start = None
            for topic, recorded, data in progress(bag.serialised(self._publishers), f"Playing {bag.path.name}", total):
                due = recorded / 1e9 / rate
                start = time.monotonic() - due if start is None else start
                wait(max(0.0, start + due - time.monotonic()))
                if self._clock:
                    self._clock.publish(Clock(clock=Time(nanoseconds=recorded).to_msg()))
                self._publishers[topic].publish(data)
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=5))


def _message_type(name: str) -> Any:
    module, _, kind = name.rpartition("/")
    if not module.endswith("/msg"):  # the name comes from a file, and must not import just anything
        return None
    try:
        return getattr(importlib.import_module(module.replace("/", ".")), kind, None)
    except ImportError:
        return None
