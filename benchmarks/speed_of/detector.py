"""The presets against the paper's network, whose weights are random here: that changes nothing in its time."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import save

from camo_bringup.demo.flight import STARTS, fly
from camo_bringup.demo.meadow import Meadow
from camo_bringup.demo.recording import pass_messages, write_bag
from camo_common.pictures import read_picture, resized
from camo_perception.detector import SMALLEST_IN_INPUT, UNTILED_UP_TO, Detector
from camo_perception.metrics import Metrics
from camo_perception.model.build import build_network, own_weights
from camo_perception.model.export import export_graph
from camo_perception.model.loss import ppf_loss
from camo_perception.model_folder import PRESETS, ModelFolder
from camo_perception.pairs import Pair, find_pairs
from camo_perception.prepare import prepare
from camo_perception.runtime.graph import Graph
from camo_perception.runtime.half_precision import in_half_precision
from camo_perception.settings import DetectorSettings
from camo_perception.tiles import plan_tiles
from camo_perception.training.recipe import Recipe, read_recipe

from common import DATA, ROOT, Row, camo, seconds
from true_half import TrueHalf

CAMO = DATA / "cod" / "test" / "CAMO"
PAIRS = find_pairs(CAMO)
PAPER = read_recipe(ROOT / "config" / "recipes" / "paper.yaml")[0]
PUBLISHED, EAGER = "0.736 as published", "the paper in PyTorch"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TARGETS = {"fast": "8x", "balanced": "4x"}


def rows(scratch: Path) -> Iterator[Row]:
    measures = {}
    for preset in PRESETS:
        camo("prepare", "--preset", preset)
        pairs = PAIRS[::8] if preset == "accurate" else PAIRS
        took, _ = camo("detect", *(pair.image for pair in pairs), "--preset", preset, "--out", scratch / preset)
        measures[preset] = written_s(scratch / preset, pairs)
        accuracy = f"S {measures[preset]:.3f}; {PUBLISHED}" if pairs is PAIRS else ""
        work = f"`camo detect`, `{preset}`, a photo"
        yield Row.against(work, took / len(pairs), paper_seconds(), EAGER, TARGETS.get(preset, ""), accuracy)
    for preset in TARGETS:
        yield Row.against(f"Python call, `{preset}`", call_seconds(preset), paper_seconds(), EAGER)
    yield model_alone(scratch, measures["fast"])
    for preset in TARGETS:
        yield from precision(preset, measures[preset], scratch)
    yield from other_inputs(scratch)
    yield from evaluation(scratch)
    yield from training(scratch)


@torch.inference_mode()
def paper_seconds() -> float:
    """The network alone, with no reading and no writing."""
    network = build_network(PAPER, None).eval().to(DEVICE)
    pixels = torch.zeros(1, PAPER.size, PAPER.size, 3, dtype=torch.uint8)
    return seconds(lambda: network(pixels.to(DEVICE))[-1].cpu(), 11)


def s_measure(scores: Iterator[np.ndarray], pairs: list[Pair]) -> float:
    metrics = Metrics()
    for score, pair in zip(scores, pairs, strict=True):
        metrics.add(score / 255, score, pair.read()[1])
    return metrics.results()["s"]


def written_s(out: Path, pairs: list[Pair]) -> float:
    return s_measure((read_picture(out / "scores" / f"{pair.image.stem}.png")[..., 0] for pair in pairs), pairs)


def call_seconds(preset: str) -> float:
    detector, photos = Detector(DetectorSettings(preset=preset)), [pair.read()[0] for pair in PAIRS[::5]]
    return seconds(lambda: [detector(photo) for photo in photos]) / len(photos)


def model_alone(scratch: Path, s: float) -> Row:
    network, paper = build_network(PAPER, None), ModelFolder(scratch / "paper", PAPER, 0.5, None)
    weights = {name: tensor.half().contiguous() for name, tensor in own_weights(network).items()}
    paper.save(export_graph(network, PAPER.size), save(weights), {})
    times = []
    for model in ("fast", str(paper.path)):
        detector = Detector(DetectorSettings(model=model))
        pixels = resized(PAIRS[0].read()[0], *[detector.model.architecture.size] * 2)
        times.append(seconds(lambda run=detector.backend.run, pixels=pixels: next(run([pixels])), 101))
    prepare(paper).unlink()
    peer = f"the paper on {detector.backend.description}"
    return Row.against("`fast`, model alone", *times, peer, "2x", f"S {s:.3f}; {PUBLISHED}")


def precision(preset: str, s: float, scratch: Path) -> Iterator[Row]:
    out, target = scratch / f"{preset}-fp32", "S -0.005"
    camo("prepare", "--preset", preset, "--precision", "fp32")
    took = {
        name: camo("detect", CAMO / "Imgs", "--preset", preset, "--precision", name, "--out", out)[0] / len(PAIRS)
        for name in ("auto", "fp32")
    }
    detector, full = Detector(DetectorSettings(preset=preset)), written_s(out, PAIRS)
    work = f"`{preset}` on {detector.backend.description}"
    yield Row.against(work, took["auto"], took["fp32"], "fp32", target, f"S {s:.4f}; {full:.4f}")
    if not detector.backend.description.startswith("TensorRT"):
        detector.backend = TrueHalf(in_half_precision(Graph.read(prepare(detector.model)).folded()).to_bytes())
        some = PAIRS[::10]
        half = s_measure((detector(pair.read()[0]).score for pair in some), some)
        work = f"`{preset}`, TensorRT's FP16 graph, emulated on {len(some)} photos"
        yield Row(work, "", "fp32", "", target, f"S {half:.4f}; {written_s(out, some):.4f}")


def other_inputs(scratch: Path) -> Iterator[Row]:
    """A flight that no setting was chosen on. The peer runs on as many tiles as its own input size would need."""
    meadow = Meadow.grown(seed=31)
    flight = [exposure for start in STARTS for exposure in fly(meadow, start)]
    inputs = {}
    for name, size, count in (("VGA", (640, 480), 15), ("VGA", (640, 480), 450), ("1080p", (1920, 1080), 30)):
        file = scratch / f"{name}-{count}.mp4"
        video = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"mp4v"), 10, size)
        for exposure in (flight * 10)[:count]:
            video.write(resized(exposure.picture, *size))
        video.release()
        inputs[f"A {name} video of {count} frames"] = file, size, count
    for count in (15, 450):
        bag = write_bag(scratch / f"bag-{count}", pass_messages((flight * 10)[:count], 0))
        inputs[f"A VGA bag of {count} frames"] = bag, (640, 480), count
    inputs["A photo of 12 megapixels"] = DATA / "aerial" / "walkers.jpg", (4000, 3000), 1

    side = DetectorSettings.smallest_object * PAPER.size // SMALLEST_IN_INPUT
    for work, (path, size, count) in inputs.items():
        tiles = len(plan_tiles(size, side)) if max(size) > UNTILED_UP_TO * side else 0
        took, _ = camo("detect", path, "--out", scratch / f"{path.stem}-found")
        yield Row.against(f"{work}{', in tiles' * bool(tiles)}", took, count * (1 + tiles) * paper_seconds(), EAGER)


def copied(pairs: list[Pair], folder: Path) -> Path:
    for kind, files in (("images", [pair.image for pair in pairs]), ("masks", [pair.mask for pair in pairs])):
        (folder / kind).mkdir(parents=True)
        for file in files:
            shutil.copy(file, folder / kind)
    return folder


def evaluation(scratch: Path) -> Iterator[Row]:
    for pairs in (PAIRS[::10], PAIRS):
        out = scratch / f"evaluated-{len(pairs)}"
        took, _ = camo("eval", copied(pairs, scratch / f"test-{len(pairs)}"), "--out", out)
        peer = len(pairs) * paper_seconds() + seconds(lambda out=out, pairs=pairs: written_s(out, pairs))
        accuracy = f"S {json.loads((out / 'metrics.json').read_text())['s']:.3f}"
        yield Row.against(f"`camo eval`, {len(pairs)} photos", took, peer, f"{EAGER}, and the measures", "", accuracy)


def training(scratch: Path) -> Iterator[Row]:
    """The peer's time is that of its steps alone, for as many views."""
    network, recipe = build_network(PAPER, None).to(DEVICE), Recipe()
    optimiser = torch.optim.Adam(network.parameters())
    pixels = torch.zeros(4, PAPER.size, PAPER.size, 3, dtype=torch.uint8, device=DEVICE)

    def step() -> None:
        (loss := ppf_loss(network(pixels), pixels[:, None, ..., 0].float())).backward()
        optimiser.step()
        loss.item()

    view = seconds(step, 3) / len(pixels)
    for count in (10, 40):
        data = copied(find_pairs(DATA / "cod" / "train" / "COD10K")[:count], scratch / f"train-{count}")
        took, _ = camo("train", data, "--preset", "fast", "--out", scratch / f"model-{count}")
        views = round(count * (1 - recipe.validation_share)) * recipe.views_per_photo * recipe.epochs
        yield Row.against(f"`camo train`, `fast`, {count} photos", took, views * view, EAGER)
