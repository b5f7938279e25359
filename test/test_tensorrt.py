import importlib.util
import os
import sys

import cv2
import numpy as np
import onnx.parser
import pytest
from safetensors.numpy import save

from camo_common.errors import CamoError
from camo_common.pictures import read_picture, resized
from camo_perception.architecture import Architecture
from camo_perception.detector import Detector
from camo_perception.model_folder import PRESETS, ModelFolder
from camo_perception.prepare import prepare
from camo_perception.runtime.graph import Graph
from camo_perception.runtime.half_precision import in_half_precision
from camo_perception.runtime.openvino_cpu import evaluate_in_fp32
from camo_perception.runtime.probes import disagreement, probe_pictures
from camo_perception.settings import DetectorSettings

from helpers import DATA, ROOT, camo, grey, iou, run

# Marks what is redder than it is green. Its middle values pass FP16's range.
TINY = """
<ir_version: 10, opset_import: ["" : 20]>
tiny (uint8[1, 56, 56, 3] pixels, float[1, 3, 1, 1] kernel) => (float[1, 1, 56, 56] probability)
<float up = {1000.0}, float down = {0.001}, float shift = {-6.0}> {
    values = Cast <to = 1> (pixels)
    planes = Transpose <perm = [0, 3, 1, 2]> (values)
    redness = Conv (planes, kernel)
    large = Mul (redness, up)
    larger = Mul (large, up)
    positive = Relu (larger)
    smaller = Mul (positive, down)
    small = Mul (smaller, down)
    logits = Add (small, shift)
    probability = Sigmoid (logits)
}
"""


@pytest.fixture
def tiny(tmp_path):
    kernel = np.array([0.125, -0.125, 0], np.float16).reshape(1, 3, 1, 1)
    model = ModelFolder(tmp_path / "tiny", Architecture(size=56), 0.5, None)
    model.save(onnx.parser.parse_model(TINY).SerializeToString(), save({"kernel": kernel}), {})
    return model.path


@pytest.fixture
def gpu(tmp_path):
    """Gives the environment of a computer with the stand-in GPU."""
    for name in ("tensorrt_rtx_bindings", "cuda.bindings"):
        pytest.importorskip(name, reason="NVIDIA's wheels are not installed")
    fixed = {
        "PYTHONPATH": os.pathsep.join([str(ROOT / "test" / "fake_gpu"), os.environ.get("PYTHONPATH", "")]),
        "CUDA_VISIBLE_DEVICES": "",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "GPU_LOG": str(tmp_path / "gpu.log"),
    }
    return lambda fault="", **more: os.environ | fixed | {"GPU_FAULT": fault} | more


def events(tmp_path):
    """Since the last call."""
    log = tmp_path / "gpu.log"
    log.touch()
    lines = log.read_text().splitlines()
    log.unlink()
    return lines


def detect_squares(tmp_path, tiny, environment):
    """Asserts each of twelve masks, and gives what the command said."""
    (tmp_path / "in").mkdir()
    truths = [cv2.rectangle(np.zeros((56, 56), np.uint8), (3 * n, 9), (3 * n + 15, 30), 255, -1) for n in range(12)]
    for number, truth in enumerate(truths):
        cv2.imwrite(str(tmp_path / f"in/{number}.png"), np.dstack([0 * truth, 0 * truth, truth]))
    done = camo("detect", tmp_path / "in", "--model", tiny, "--out", tmp_path / "out", env=environment)
    assert all(np.array_equal(grey(tmp_path / f"out/masks/{n}.png"), truth) for n, truth in enumerate(truths))
    return done.stderr


@pytest.mark.parametrize("preset", PRESETS)
def test_nvidias_builder_takes_each_preset_in_fp16(preset, monkeypatch):
    pytest.importorskip("cuda.bindings", reason="NVIDIA's wheels are not installed")
    if not importlib.util.find_spec("tensorrt"):
        monkeypatch.setitem(sys.modules, "tensorrt", pytest.importorskip("tensorrt_rtx_bindings"))
    from camo_perception.runtime.engine_builder import build_plan, portable_graph

    file = prepare(ModelFolder.open(preset))
    assert 0.4 < len(build_plan(portable_graph(file, "fp16"))) / file.stat().st_size < 0.7


def test_fp16_agrees_with_fp32(passes):
    pytest.importorskip("torch")
    from true_half import TrueHalf

    file = prepare(ModelFolder.open("fast"))
    graph = in_half_precision(Graph.read(file).folded())
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(graph.to_bytes()), strict_mode=True)
    types = {value.name: value.type.tensor_type.elem_type for value in model.graph.value_info}
    for kind, expected in {"Conv": 10, "MatMul": 10, "LayerNormalization": 1, "Softmax": 1}.items():  # 10 is FP16
        assert {types[node.output[0]] for node in graph.nodes if node.op_type == kind} == {expected}

    photos = sorted(DATA.glob("cod/train/CAMO/*/*.jpg"))[:800:100]  # real ones, where they are at hand
    frames = [resized(one[..., ::-1], 224, 224) for one in (passes[0][7].picture, *map(read_picture, photos))]
    pictures = frames + probe_pictures(224)
    half = list(TrueHalf(model).run(pictures))
    full = [outputs[0][0, 0] for outputs in evaluate_in_fp32(file.read_bytes(), pictures)]
    assert not disagreement(half, full)
    assert iou(np.array(half) > 0.5, np.array(full) > 0.5) > 0.99


def test_an_engine_is_built_once_for_each_tensorrt_and_again_if_damaged(gpu, tiny, tmp_path):
    assert camo("prepare", "--model", tiny, env=gpu()).stdout.endswith("on TensorRT 10.3.0 fp16\n")
    assert events(tmp_path).count("build") == 1
    assert not detect_squares(tmp_path, tiny, gpu())
    calls = events(tmp_path)
    assert [calls.count(name) for name in ("build", "cudaMallocHost", "cudaMalloc")] == [0, 2, 2]
    assert (calls.count("cudaGraphLaunch"), calls.count("cudaMemcpyAsync")) == (12, 4)

    (engine,) = tmp_path.glob("cache/camo/tensorrt/*.engine")
    engine.write_bytes(engine.read_bytes().replace(b"redness", b"rudness"))
    for environment in (gpu(), gpu(GPU_TENSORRT="11.4.1")):
        assert " fp16" in camo("prepare", "--model", tiny, env=environment).stdout
        assert events(tmp_path).count("build") == 1


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        ("nan", "TensorRT 10.3.0 fp32, since the FP16 engine gave NaN"),
        ("wrong", "on the CPU, since the FP32 engine differed from the CPU"),
        ("out of memory", "on the CPU, since signal 9 ended it"),
        ("no gpu", "on the CPU, since cudaGetDeviceCount failed"),
    ],
)
def test_an_engine_that_fails_is_not_trusted(gpu, tiny, tmp_path, fault, outcome):
    done = camo("prepare", "--model", tiny, env=gpu(fault))
    assert outcome in done.stdout + done.stderr
    assert len(list(tmp_path.glob("cache/camo/tensorrt/*.engine"))) == (fault == "nan")
    events(tmp_path)
    assert (outcome in detect_squares(tmp_path, tiny, gpu(fault))) == (fault != "nan")
    assert "build" not in events(tmp_path)  # a failure costs its minutes once
    assert " fp" in camo("prepare", "--model", tiny, env=gpu()).stdout


@pytest.mark.parametrize(("fault", "builds"), [("late nan", 2), ("lost", 1), ("no capture", 1)])
def test_a_gpu_that_fails_in_flight_costs_no_frame(gpu, tiny, tmp_path, fault, builds):
    assert ("on the CPU, since cudaGraphLaunch" in detect_squares(tmp_path, tiny, gpu(fault))) == (fault == "lost")
    assert events(tmp_path).count("build") == builds


def test_the_node_gives_masks_while_it_builds_and_says_why_it_has_no_gpu(ros, gpu, tiny, tmp_path):
    from sensor_msgs.msg import Image

    from ros_bench import values

    masks = ros.collect(Image, "camo_detector/mask")
    _, send = ros.camera(np.zeros((48, 64, 3), np.uint8))
    node = ros.start("camo_detector", env=gpu("slow"), model=tiny)
    ros.until(lambda: masks, meanwhile=send)
    assert values(ros.state("camo_detector", "building", send))["backend"].startswith("OpenVINO")
    (tmp_path / "go on").touch()
    assert values(ros.state("camo_detector", "nothing seen", send))["backend"] == "TensorRT 10.3.0 fp16"
    assert ros.transition("camo_detector", "active_shutdown")
    ros.until(lambda: (tmp_path / "gpu.log").read_text().count("cudaFree\n") == 4)  # the builder's two, and its own
    node.terminate()

    ros.start("camo_detector", env=gpu(GPU_TENSORRT="8.5.2"), model=tiny)
    ros.state("camo_detector", "nothing seen: on the CPU, since TensorRT is 8.5.2", send)
    assert "FAULT Back end" in run("doctor", "--model", tiny, env=gpu("no gpu")).stdout


@pytest.mark.parametrize("preset", PRESETS)
def test_a_real_gpu_agrees_with_the_cpu(preset, passes):
    pytest.importorskip("tensorrt", reason="running an engine needs TensorRT and a GPU")
    from camo_perception.runtime.cuda import gpu_name

    try:
        gpu_name()
    except CamoError as error:
        pytest.skip(f"running an engine needs a GPU: {error}")
    on_gpu, on_cpu = (Detector(DetectorSettings(preset=preset, backend=backend)) for backend in ("auto", "cpu"))
    assert iou(on_gpu(passes[0][7].picture).mask, on_cpu(passes[0][7].picture).mask) > 0.97
    assert on_gpu.backend.description.startswith("TensorRT"), on_gpu.backend.problem
