"""A subscription that hears reliable and best-effort publishers alike."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

MEASURED_MESSAGES = 30
LOSS_SHOWN_SECONDS = 10


class Listener:
    """Reliable while every publisher is: a best-effort subscriber loses most large images."""

    def __init__(self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], depth: int) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.received = 0
        self.lost = 0  # on the way, as far as the middleware can tell
        self._node, self._kind, self._name, self._callback, self._depth = node, kind, topic, callback, depth
        self._arrivals: deque[float] = deque(maxlen=MEASURED_MESSAGES)
        self._last_loss = -math.inf
        self._subscription = self._subscribe(ReliabilityPolicy.RELIABLE)

    @property
    def silence(self) -> float | None:
        """Seconds since the last message arrived, if one has. Stamps may be from any clock."""
        return time.monotonic() - self._arrivals[-1] if self._arrivals else None

    @property
    def rate(self) -> float:
        """Messages a second, lately."""
        return (len(self._arrivals) - 1) / (time.monotonic() - self._arrivals[0]) if self._arrivals else 0.0

    @property
    def is_losing(self) -> bool:
        return time.monotonic() - self._last_loss < LOSS_SHOWN_SECONDS

    def match_publishers(self) -> None:
        offered = {info.qos_profile.reliability for info in self._node.get_publishers_info_by_topic(self.topic)}
        lossy = ReliabilityPolicy.BEST_EFFORT in offered
        if offered:
            self._switch_to(ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _switch_to(self, reliability: ReliabilityPolicy) -> None:
        if self._subscription.qos_profile.reliability != reliability:
            self.close()
            self._subscription = self._subscribe(reliability)

    def _subscribe(self, reliability: ReliabilityPolicy) -> Any:
        events = SubscriptionEventCallbacks(
            incompatible_qos=lambda _: self._switch_to(ReliabilityPolicy.BEST_EFFORT), message_lost=self._count_lost
        )
        qos = QoSProfile(depth=self._depth, reliability=reliability)
        return self._node.create_subscription(self._kind, self._name, self._receive, qos, event_callbacks=events)

    def _receive(self, message: Any) -> None:
        self.received += 1
        self._arrivals.append(time.monotonic())
        self._callback(message)

    def _count_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
        self._last_loss = time.monotonic()
