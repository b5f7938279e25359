"""From messages to a survey's frames."""

import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from brdf_mapping.settings import InputSettings
from brdf_mapping.survey import clock_steps
from brdf_mapping.survey.gather import gather
from brdf_mapping.survey.recorder import NO_FIX, Recorder
from brdf_mapping.survey.store import Survey
from camo_bringup.demo.flight import LENS, SITE
from camo_bringup.demo.recording import CAMERA, TOPICS, header, pass_messages, write_bag


def stored(tmp_path, *bags):
    survey = Survey.open_or_create(tmp_path / "survey")
    paths = [write_bag(tmp_path / f"run_{number}", messages) for number, messages in enumerate(bags)]
    gather(paths, survey, InputSettings(frame_spacing=0.5))
    return survey.frames


def feed(recorder, messages):
    sensors = recorder.sensors
    takers = {"fix": sensors.add_fix, "pose": sensors.add_pose, "camera_info": sensors.add_camera_info}
    by_topic = {TOPICS[name]: take for name, take in takers.items()} | {CAMERA: recorder.add_image}
    for topic, one in messages:
        by_topic[topic](one)
    recorder.catch_up(wait=False)


@pytest.mark.parametrize("fault", ["NaN", "no fix", "null island"])
def test_a_bad_fix_never_reaches_the_survey(passes, tmp_path, fault, caplog):
    messages = list(pass_messages(passes[0][:9], 0))
    for fix in [one for topic, one in messages if topic == TOPICS["fix"]][3:7]:
        fix.latitude, fix.longitude = {"NaN": (np.nan, np.nan), "no fix": (46.21, 9.0), "null island": (0.0, 0.0)}[
            fault
        ]
        fix.status.status = -(fault == "no fix")
    frames = stored(tmp_path, messages)
    assert [frame.number for frame in frames] == [1, 2, 3, 8, 9]
    assert np.abs(SITE.to_metres(np.array([frame.shot.place for frame in frames]))).max() < 8
    assert NO_FIX in caplog.text


def test_zeros_and_nan_are_no_calibration_attitude_or_height(passes, tmp_path):
    messages = list(pass_messages(passes[0][:4], 0))
    for topic, one in messages:
        if topic == TOPICS["camera_info"]:
            one.k = np.zeros(9)
        elif topic == TOPICS["pose"]:
            one.pose.orientation.w = np.nan
        elif topic == TOPICS["fix"]:
            one.altitude = np.nan
    shots = [frame.shot for frame in stored(tmp_path, messages)]
    assert [(shot.lens, shot.attitude_measured, shot.height) for shot in shots] == [(LENS, False, None)] * 4


def test_sensors_are_matched_by_stamp_and_not_by_arrival(passes, tmp_path):
    messages = list(pass_messages(passes[0][:3], 0))
    late_gps = sorted(messages, key=lambda one: one[0] != CAMERA)
    assert [f.shot for f in stored(tmp_path / "a", late_gps)] == [f.shot for f in stored(tmp_path / "b", messages)]


def test_the_parts_of_a_split_bag_are_one_pass(passes, tmp_path):
    messages = list(pass_messages(passes[0][:9], 0))
    uncalibrated = [one for one in messages[12:24] if one[0] != TOPICS["camera_info"]]  # a latched topic
    frames = stored(tmp_path, messages[:12], uncalibrated, messages[32:])
    assert [(frame.pass_number, frame.number) for frame in frames] == [*((1, n) for n in range(1, 7)), (2, 1)]
    assert {frame.shot.lens.source for frame in frames} == {"calibration"}


@pytest.mark.parametrize("late_stamps", [0, 1, 3], ids=["none", "one on its way", "a driver that keeps the old clock"])
def test_frames_stamped_before_the_clock_was_set_move_with_it(passes, tmp_path, monkeypatch, late_stamps):
    true = passes[0][:6]
    wrong_by = true[0].time_ns - 40 * 10**9  # it woke up in 1970
    wrong = [replace(one, time_ns=one.time_ns - wrong_by) for one in true]
    now = {"ns": wrong[0].time_ns}
    monkeypatch.setattr(time, "time_ns", lambda: now["ns"])
    survey, steps = Survey.open_or_create(tmp_path), clock_steps.ClockSteps()
    recorder = Recorder(lambda place: survey, InputSettings(frame_spacing=0.5))
    recorder.on_frame, recorder.true_time = steps.note, steps.true_time
    feed(recorder, pass_messages(passes[1][:2], 0))  # a bag, which has its own time
    feed(recorder, pass_messages(wrong[:3], 0))
    assert (steps.take_step(), steps.mend()) == (0, set())

    now["ns"] += wrong_by
    recorder.shift_time(steps.take_step())
    (tmp_path / "pass_002").rename(tmp_path / "away")
    with pytest.raises(OSError):
        steps.mend()
    (tmp_path / "away").rename(tmp_path / "pass_002")
    assert steps.mend() == {survey}
    feed(recorder, pass_messages(wrong[3 : 3 + late_stamps] + true[3 + late_stamps :], 0))
    frames = Survey(tmp_path).frames
    assert [frame.pass_number for frame in frames] == [1] * 2 + [2] * 6
    expected = [one.time_ns for one in (*passes[1][:2], *true)]
    assert [frame.shot.time_ns for frame in frames] == pytest.approx(expected, abs=20e9, rel=0)


def test_a_split_bag_may_begin_before_the_first_fix(passes, tmp_path):
    messages = list(pass_messages(passes[0][:6], 0))
    frames = stored(tmp_path, [one for one in messages[:12] if one[0] != TOPICS["fix"]], messages[12:])
    assert [frame.number for frame in frames] == [4, 5, 6]


@pytest.mark.parametrize(("step", "kept"), [(0.3, [1, 9, 17]), (2.5, list(range(1, 21)))], ids=["video", "sparse"])
def test_frames_that_the_detector_saw_are_preferred_but_never_at_the_cost_of_overlap(passes, tmp_path, step, kept):
    first = passes[0][0]
    line = [replace(first, time_ns=first.time_ns + n * 10**8, position=np.array([0, n * step, 12])) for n in range(20)]
    survey = Survey.open_or_create(tmp_path)
    recorder = Recorder(lambda place: survey, InputSettings(frame_spacing=2))
    recorder.sensors.awaits_marks = True
    for one in line[::4]:
        recorder.sensors.add_detections(SimpleNamespace(header=header(one.time_ns, ""), detections=[]))
    feed(recorder, pass_messages(line, 0))
    assert [frame.number for frame in survey.frames] == kept
    assert [frame.marks() for frame in survey.frames] == [[] if number % 4 == 1 else None for number in kept]
