"""brdf_mapper: stores the frames of each pass, and publishes their map when a pass ends."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from camo_msgs.msg import DetectionArray, SurveyStatus
from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, NavSatFix
from std_srvs.srv import Trigger

from brdf_mapping.map_job import MAP_FOLDER, mapped_extent
from brdf_mapping.map_queue import MapQueue
from brdf_mapping.ros.map_messages import TOPICS, map_messages
from brdf_mapping.settings import MapperNodeSettings
from brdf_mapping.survey.clock_steps import ClockSteps
from brdf_mapping.survey.recorder import CANNOT_STORE, Recorder
from brdf_mapping.survey.sites import Sites
from brdf_mapping.survey.store import Survey
from camo_common.ros.camera_node import CameraNode, run_node
from camo_common.ros.health import ERROR, OK, WARN, Health
from camo_common.ros.listener import Listener

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # ROS from wheels has none
    TFMessage = None

NAME = "brdf_mapper"
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Deep enough to outlast a slow write.
IMAGE_QUEUE, SENSOR_QUEUE = 30, 200


class MapperNode(CameraNode[MapperNodeSettings]):
    def __init__(self) -> None:
        super().__init__(NAME, MapperNodeSettings, {"survey_dir", "map_frame", "appearance"})
        for name, serve in (("start_pass", self._start_pass), ("end_pass", self._end_pass)):
            self.create_service(Trigger, f"~/{name}", serve)

    def configure(self, undo: ExitStack) -> None:
        self._sites = Sites(Path(self.settings.survey_dir).expanduser().absolute())
        undo.enter_context(self._sites.claimed())
        self._recorder = Recorder(self._sites.survey_for, self.settings)
        self._recorder.survey = self._sites.oldest_first()[-1]
        self._maps, self._clock_steps = MapQueue(), ClockSteps()
        self._recorder.on_pass_end, self._recorder.on_frame = self._maps.want, self._clock_steps.note
        self._recorder.true_time = self._clock_steps.true_time
        self._map_failure = ""
        self._mapped = {"frames": 0, "passes": 0}
        undo.callback(self._maps.stop)
        self._outputs = {name: self.output(kind, f"~/{name}", LATCHED) for name, kind in TOPICS.items()}
        self._status = self.output(SurveyStatus, "~/status", LATCHED)
        if TFMessage:
            # RViz shows only frames that tf knows.
            link = TransformStamped(header=self.header(self.settings.map_frame))
            link.child_frame_id = f"{self.settings.map_frame}_middle"
            self.output(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[link]))

    def activate(self, undo: ExitStack) -> None:
        recorder, sensors = self._recorder, self._recorder.sensors
        undo.callback(self._publish_status)
        undo.callback(recorder.end_pass)
        self.watch_camera(self._on_image, IMAGE_QUEUE)
        self.listen(CameraInfo, "camera_info", sensors.add_camera_info, 1)
        self.listen(NavSatFix, "fix", sensors.add_fix, SENSOR_QUEUE)
        self.listen(PoseStamped, "pose", sensors.add_pose, SENSOR_QUEUE)
        if self.settings.appearance:
            sensors.awaits_marks = True
            self.listen(DetectionArray, "camo_detector/detections", sensors.add_detections, SENSOR_QUEUE)
        if TFMessage:
            every_link = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            links = self.create_subscription(TFMessage, "/tf_static", sensors.add_transforms, every_link)
            undo.callback(self.destroy_subscription, links)
        if mapped_extent(self._survey)["frames"]:
            self._publish_map(self._survey)
        for survey in self._sites.oldest_first():  # a pass may have ended with the power
            self._maps.want(survey)

    def tick(self) -> None:
        if self.camera:
            self._follow_clock()
            self._follow_camera(self.camera.silence or 0)
            self._follow_mapping()
            self._publish_status()
        super().tick()

    def health(self, camera: Listener) -> Health:
        recorder, survey = self._recorder, self._survey
        values = {
            "survey": survey.path,
            "passes": len(survey.passes),
            "frames_stored": len(survey.frames),
            "frames_bad": recorder.skipped.total(),
            "mapping": self._maps.is_busy,
        }
        if recorder.problem.startswith(CANNOT_STORE):
            return Health(ERROR, "not recording", f"a frame is lost, since {recorder.problem}", values)
        if trouble := self.camera_trouble(camera):
            return Health(*trouble, values)
        if recorder.problem:
            return Health(WARN, "bad frame", recorder.problem, values)
        if self._map_failure:
            return Health(WARN, "no map", self._map_failure, values)
        if survey is not self._sites.first:
            return Health(WARN, "another site", f"its passes are kept apart, in {survey.path}", values)
        return Health(OK, "recording" if recorder.open_pass else "between passes", "", values)

    @property
    def _survey(self) -> Survey:
        return self._recorder.survey or self._sites.first

    def _on_image(self, image: Any) -> None:
        self._recorder.sensors.settings = self.settings
        self._follow_clock()
        self._recorder.add_image(image)

    def _follow_camera(self, silence: float) -> None:
        self._recorder.catch_up(wait=silence < 1)
        if silence > self.settings.pass_gap:
            self._recorder.end_pass()
        elif silence > self.settings.stale_after:  # as at the end of a bag: show what there is
            self._maps.want(self._survey)

    def _follow_clock(self) -> None:
        if step := self._clock_steps.take_step():
            self.get_logger().info(
                f"The clock has moved by {step / 1e9:+.0f} s, and the frames that it stamped with it"
            )
            self._recorder.shift_time(step)
        with suppress(OSError):  # a full disk, which the next frame reports; then it goes on from there
            for survey in self._clock_steps.mend():
                self._maps.want_anew(survey)

    def _follow_mapping(self) -> None:
        for survey, made, words in self._maps.advance(self.settings):
            report = survey.path / MAP_FOLDER / "report.html"
            self.get_logger().info(f"{words} Open {report}" if made else f"No map: {words}")
            if survey is self._survey:
                self._map_failure = "" if made else words
                if made:
                    self._publish_map(survey)

    def _publish_map(self, survey: Survey) -> None:
        try:
            messages = map_messages(survey.path / MAP_FOLDER, self.header(self.settings.map_frame))
        except (OSError, ValueError):
            self._map_failure = f"{survey.path / MAP_FOLDER} is damaged: delete it, and restart the node"
            return
        for name, message in messages.items():
            self._outputs[name].publish(message)
        self._mapped = mapped_extent(survey)

    def _publish_status(self) -> None:
        status = SurveyStatus(
            header=self.header(self.settings.map_frame),
            recording=self._recorder.open_pass is not None,
            mapping=self._maps.is_busy,
            passes=len(self._survey.passes),
            frames=len(self._survey.frames),
            mapped_passes=self._mapped["passes"],
            mapped_frames=self._mapped["frames"],
            problem=self._recorder.problem or self._map_failure,
        )
        self._status.publish(status)

    def _start_pass(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if not self.camera:
            return Trigger.Response(success=False, message="The node is not active")
        self._recorder.start_pass()
        return Trigger.Response(success=True, message="The next frame starts a pass")

    def _end_pass(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if not self.camera:
            return Trigger.Response(success=False, message="The node is not active")
        self._recorder.catch_up(wait=False)
        if not (number := self._recorder.open_pass):
            return Trigger.Response(success=False, message="No pass is open")
        self._recorder.end_pass(pause=True)
        self._follow_mapping()
        self._publish_status()
        return Trigger.Response(success=True, message=f"Pass {number} has ended, and is being mapped")


def main() -> None:
    run_node(NAME, MapperNode)


if __name__ == "__main__":
    main()
