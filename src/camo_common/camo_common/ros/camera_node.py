"""A lifecycle node that reads a camera: it starts itself, reports its health and ends cleanly."""

import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Generic, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from camo_common.errors import CamoError, failing_in_one_line, in_one_line
from camo_common.ros.health import ERROR, OK, STALE, WARN, Health
from camo_common.ros.images import camera_topics
from camo_common.ros.listener import Listener
from camo_common.ros.parameters import Parameters
from camo_common.settings import NodeSettings

AnySettings = TypeVar("AnySettings", bound=NodeSettings)
RETRY_SECONDS = 15  # at boot, a disk or the network may come late
SUCCESS = TransitionCallbackReturn.SUCCESS
LOSING = "frames are lost on their way: start the camera's driver through camera_launch, or with config/fastdds.xml"


class CameraNode(LifecycleNode, ABC, Generic[AnySettings]):
    """What `configure` and `activate` make, they put on an exit stack, which the opposite transition unwinds."""

    def __init__(self, name: str, settings: type[AnySettings], read_on_configure: set[str]) -> None:
        super().__init__(name)
        self.is_configured = False
        self.camera: Listener | None = None  # while active
        fixed = {"image_transport", *read_on_configure}
        self._declared = Parameters(self, settings, lambda parameter: self.is_configured and parameter in fixed)
        self._while_configured, self._while_active = ExitStack(), ExitStack()
        self._listeners: list[Listener] = []
        self._start_at = time.monotonic() if self.settings.autostart else None
        self._failure = self._logged = ""
        self.diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        # A steady clock, since simulated time stands still when its bag does.
        self.create_timer(1.0, self.tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def settings(self) -> AnySettings:
        return self._declared.settings

    @abstractmethod
    def configure(self, undo: ExitStack) -> None: ...

    @abstractmethod
    def activate(self, undo: ExitStack) -> None:
        """Calls `watch_camera`."""

    @abstractmethod
    def health(self, camera: Listener) -> Health:
        """Called once a second while active."""

    def listen(self, kind: type, topic: str, callback: Callable[[Any], None], depth: int) -> Listener:
        """Until the node is deactivated."""
        listener = Listener(self, kind, topic, callback, depth)
        self._listeners.append(listener)
        self._while_active.callback(listener.close)
        return listener

    def watch_camera(self, callback: Callable[[Any], None], depth: int) -> None:
        if self.settings.image_transport == "compressed":  # below wherever `image` is remapped to
            self.camera = self.listen(
                CompressedImage, f"{self.resolve_topic_name('image')}/compressed", callback, depth
            )
        else:
            self.camera = self.listen(Image, "image", callback, depth)

    def output(self, kind: type, topic: str, qos: Any) -> Any:
        """A publisher, until the node is cleaned up."""
        publisher = self.create_publisher(kind, topic, qos)
        self._while_configured.callback(self.destroy_publisher, publisher)
        return publisher

    def header(self, frame: str = "") -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def camera_trouble(self, camera: Listener) -> tuple[bytes, str, str] | None:
        if camera.silence is None:
            return WARN, "no camera", f"no image has come on {camera.topic}{self._topic_hint(camera.topic)}"
        if camera.silence > self.settings.stale_after:
            return STALE, "stale", f"no image has come on {camera.topic} for {camera.silence:.0f} s"
        return None

    def tick(self) -> None:
        if self._start_at is not None and time.monotonic() >= self._start_at:
            self._start_at = time.monotonic() + RETRY_SECONDS
            if self.trigger_configure() == SUCCESS:
                self.trigger_activate()
        for listener in self._listeners:
            listener.match_publishers()
        if self.camera:
            self._report(self._with_camera(self.health(self.camera), self.camera))
        elif self._failure:
            self._report(Health(ERROR, "cannot start", self._failure))
        else:
            self._report(Health(WARN, "inactive" if self.is_configured else "unconfigured"))

    def on_configure(self, state: object) -> TransitionCallbackReturn:
        try:
            self.configure(self._while_configured)
        except (CamoError, OSError) as error:
            self._while_configured.close()
            self._failure = in_one_line(error)
            return TransitionCallbackReturn.FAILURE
        self.is_configured, self._failure, self._start_at = True, "", None
        return SUCCESS

    def on_activate(self, state: object) -> TransitionCallbackReturn:
        self.activate(self._while_active)
        return SUCCESS

    def on_deactivate(self, state: object) -> TransitionCallbackReturn:
        self.camera, self._listeners = None, []
        self._while_active.close()
        return SUCCESS

    def on_cleanup(self, state: object) -> TransitionCallbackReturn:
        self.is_configured = False
        self._while_configured.close()
        return SUCCESS

    def on_shutdown(self, state: object) -> TransitionCallbackReturn:
        self._start_at = None
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _with_camera(self, health: Health, camera: Listener) -> Health:
        values = {"camera_hz": round(camera.rate, 1), "frames_received": camera.received, "frames_lost": camera.lost}
        if health.level == OK and camera.is_losing:
            health = replace(health, level=WARN, detail=LOSING)
        return replace(health, values=values | health.values)

    def _report(self, health: Health) -> None:
        status = health.to_status(self.get_fully_qualified_name()[1:], self.camera.topic if self.camera else "")
        self.diagnostics.publish(DiagnosticArray(header=self.header(), status=[status]))
        state = "well" if health.level == OK else health.state
        if state != self._logged:
            self._logged = state
            if health.level == OK:
                self.get_logger().info(f"Reading {status.hardware_id}")
            else:
                self.get_logger().warning(health.message)

    def _topic_hint(self, wanted: str) -> str:
        cameras = [topic for topic in camera_topics(self) if topic != wanted]
        return f"; remap `image` or set image_transport to read {' or '.join(cameras[:4])}" if cameras else ""


def run_node(name: str, make: Callable[[], CameraNode[Any]]) -> None:
    """Until SIGINT or SIGTERM, which let the callback in hand finish."""
    with failing_in_one_line(f"{name}: "):
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = make()
        executor = SingleThreadedExecutor()  # the multi-threaded one drops half the frames
        executor.add_node(node)
        try:
            node.tick()
            while not stop.is_set():
                executor.spin_once()  # the next tick ends the wait at the latest
        finally:
            node.on_shutdown(None)
            node.destroy_node()
            rclpy.shutdown()
