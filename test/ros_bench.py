"""Starts the installed nodes in a namespace of their own, and talks to them."""

import subprocess
import time
import uuid
from contextlib import ExitStack

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from camo_bringup.demo.recording import CAMERA, TOPICS
from camo_common.ros.images import to_image

from helpers import program


class Bench(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.namespace = f"/test_{uuid.uuid4().hex[:8]}"
        rclpy.init()
        self.callback(rclpy.shutdown)
        self.node = rclpy.create_node("bench", namespace=self.namespace)
        self.callback(self.node.destroy_node)
        self._diagnostics = self.collect(DiagnosticArray, "/diagnostics")

    def spawn(self, *command, **options):
        process = self.enter_context(subprocess.Popen(list(map(str, command)), **options))
        self.callback(process.terminate)
        return process

    def start(self, name, *, env=None, **parameters):
        self._diagnostics.clear()
        return self.spawn(*self.command(name, **parameters), env=env)

    def command(self, name, **parameters):
        settings = [part for key, value in parameters.items() for part in ("-p", f"{key}:={value}")]
        return [program(name), "--ros-args", "-r", f"__ns:={self.namespace}", *settings]

    def play(self, *bags, rate, remaps=None):
        remaps = remaps or {CAMERA: "image/compressed", **{topic: own for own, topic in TOPICS.items()}}
        pairs = [f"{topic}:={self.namespace}/{own}" for topic, own in remaps.items()]
        player = self.spawn(program("camo"), "play", *bags, "--rate", rate, "--remap", *pairs)
        self.until(lambda: player.poll() is not None)
        assert player.returncode == 0

    def collect(self, kind, topic, qos=100):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def until(self, condition, seconds=120, meanwhile=lambda: None):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"timed out; diagnostics: {self._diagnostics[-2:]}"
            meanwhile()
            rclpy.spin_once(self.node, timeout_sec=0.05)
        return result

    def state(self, name, state, meanwhile=lambda: None):
        """Waits for a new diagnostic that starts with that state."""
        self._diagnostics.clear()

        def matching():
            own = (s for array in self._diagnostics for s in array.status if s.name == f"{self.namespace[1:]}/{name}")
            return next((status for status in own if status.message.startswith(state)), None)

        return self.until(matching, meanwhile=meanwhile)

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        self.node.destroy_client(client)
        return answer.result()

    def set(self, node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def transition(self, node, label):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{label.upper()}"))
        return self.call(ChangeState, f"{node}/change_state", transition=transition).success

    def camera(self, picture, qos=5, topic="image"):
        """A publisher, and a function that sends the picture."""
        publisher = self.node.create_publisher(Image, topic, qos)
        image = to_image(picture, Header(frame_id="eye"))
        return publisher, lambda: publisher.publish(image)


def values(status):
    return {value.key: value.value for value in status.values}
