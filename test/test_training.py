import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from camo_bringup.demo.meadow import DECOY
from camo_common.errors import CamoError
from camo_perception.architecture import Architecture
from camo_perception.detector import Detector
from camo_perception.model_folder import ModelFolder
from camo_perception.pairs import read_mask
from camo_perception.settings import DetectorSettings
from camo_perception.training.recipe import read_recipe

from helpers import ROOT, camo, program, refusal

torch = pytest.importorskip("torch")
from camo_perception.model.build import build_network  # noqa: E402
from camo_perception.model.loss import ppf_loss  # noqa: E402

SMALL = Architecture(size=112, layers=(1, 2), tuned_blocks=1, width=8)
VARIANTS = {
    "whole": SMALL,
    "no ADC": replace(SMALL, adc=False),
    "no RF": replace(SMALL, receptive_fields=False),
    "no FPD": replace(SMALL, feedback=False, edges=False),
    "paper": replace(read_recipe(ROOT / "config/recipes/paper.yaml")[0], size=96),
}


@pytest.fixture
def photos(passes, tmp_path):
    for kind in ("images", "masks"):
        (tmp_path / "photos" / kind).mkdir(parents=True)
    for number, view in enumerate(view for one in passes for view in one[6:9]):
        truth = (view.material == DECOY).astype(np.uint8)
        centre = tuple(np.argwhere(truth).mean(axis=0)[::-1])
        cv2.imwrite(str(tmp_path / f"photos/images/{number}.jpg"), cv2.getRectSubPix(view.picture, (200, 160), centre))
        cv2.imwrite(str(tmp_path / f"photos/masks/{number}.png"), cv2.getRectSubPix(truth, (200, 160), centre))
    return tmp_path / "photos"


@pytest.mark.parametrize("architecture", VARIANTS.values(), ids=VARIANTS)
def test_every_weight_of_every_variant_learns(architecture):
    torch.manual_seed(0)
    network = build_network(architecture, None)
    outputs = network(torch.randint(0, 256, (2, architecture.size, architecture.size, 3), dtype=torch.uint8))
    assert len(outputs) == 1 + architecture.adc
    ppf_loss(outputs, (torch.rand(2, 1, 32, 32) > 0.5).float()).backward()
    unread = re.compile(r"second\.chain\.\d\.fine\.(third|fourth)")  # what a third sub-decoder would take
    trained = {name: w for name, w in network.named_parameters() if w.requires_grad and not unread.search(name)}
    assert [name for name, weight in trained.items() if weight.grad is None or not weight.grad.isfinite().all()] == []


def test_ppf_is_zero_when_right_and_weighs_edges_most():
    truth = torch.zeros(1, 1, 96, 96)
    truth[..., 20:76, 20:76] = 1
    right = 40 * truth - 20
    at_edge, inside = right.clone(), right.clone()
    at_edge[..., 20, 48] = inside[..., 48, 48] = -20
    assert ppf_loss([right], truth) < 1e-5
    assert ppf_loss([at_edge], truth) > 3 * ppf_loss([inside], truth)


def test_a_new_network_learns_resumes_and_runs_as_in_torch(photos, tmp_path):
    from safetensors.torch import load_file

    from camo_perception.model.build import load_own_weights
    from camo_perception.model.export import Deployed
    from camo_perception.pretrained import pretrained_file

    recipe, model = tmp_path / "recipe.yaml", tmp_path / "model"
    recipe.write_text(
        "architecture: {size: 112, layers: [1, 2], tuned_blocks: 1, width: 8}\n"
        "training: {epochs: 8, learning_rate: 1e-2, validation_share: 0.25}\n"
    )
    arguments = ["train", photos, "--recipe", recipe, "--out", model]
    with subprocess.Popen([program("camo"), *arguments]) as first:
        while first.poll() is None and not list(tmp_path.glob("model.training/*/checkpoint-*")):
            time.sleep(0.05)
        first.kill()
    assert not model.exists()
    assert "Going on from step" in camo(*arguments).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "photos", "recipe.yaml"]

    camo("eval", photos, "--model", model, "--out", tmp_path / "eval")
    assert json.loads((tmp_path / "eval/metrics.json").read_text())["s"] > 0.65
    network = build_network(SMALL, pretrained_file(SMALL.encoder))
    load_own_weights(network, load_file(model / "weights.safetensors"))
    picture = cv2.resize(cv2.imread(str(photos / "images/0.jpg")), (112, 112))
    expected = Deployed(network).eval()(torch.from_numpy(picture[None, ..., ::-1].copy()))[0, 0].detach().numpy()
    assert np.abs(Detector(DetectorSettings(model=str(model)))(picture).score / 255 - expected).mean() < 0.01


def test_fine_tuning_a_preset_gains_on_a_new_scene(photos, tmp_path):
    for mask in (photos / "masks").iterdir():  # a class that no preset knows: the decoy with a wide margin
        cv2.imwrite(str(mask), cv2.dilate(cv2.imread(str(mask)), np.ones((21, 21))))
    done = camo("train", photos, "--preset", "fast", "--out", tmp_path / "mine")
    before, after = (float(line.split("S ")[1][:5]) for line in done.stdout.splitlines()[:2])
    assert after > before + 0.05
    assert ModelFolder.open(tmp_path / "mine").architecture == ModelFolder.open("fast").architecture
    assert "exists already" in refusal("train", photos, out=tmp_path / "mine")


def test_a_bad_mask_is_named(photos, tmp_path):
    cv2.imwrite(str(photos / "masks/3.png"), np.zeros((9, 9), np.uint8))
    assert "3.png is 9x9" in refusal("train", photos, out=tmp_path / "model")
    cv2.imwrite(str(photos / "masks/3.png"), np.pad(np.zeros((20, 60), np.uint8), 70, constant_values=255))
    assert "make the ground black" in refusal("train", photos, out=tmp_path / "model")
    (photos / "masks/3.png").unlink()
    assert "3.jpg has no mask" in refusal("train", photos, out=tmp_path / "model")


def test_masks_as_people_save_them(tmp_path):
    truth = cv2.circle(np.zeros((60, 80), np.uint8), (30, 30), 20, 1, -1)
    palette = Image.fromarray(truth).convert("P")
    palette.putpalette([0, 0, 0, 128, 0, 0])
    viridis, nearly_opaque = palette.copy(), np.dstack([255 * truth] * 3 + [255 - np.eye(60, 80, dtype=np.uint8)])
    viridis.putpalette([68, 1, 84, 253, 231, 37])
    forms = {
        "viridis.png": viridis,
        "nearly_opaque.png": Image.fromarray(nearly_opaque),
        "once_lossy.png": Image.fromarray(cv2.imdecode(cv2.imencode(".jpg", 255 * truth)[1], 0)),
        "ones.png": Image.fromarray(truth),
        "full.bmp": Image.fromarray(255 * truth),
        "bits.tif": Image.fromarray(truth > 0),
        "deep.png": Image.fromarray(truth.astype(np.uint16) * 65535),
        "lossy.jpg": Image.fromarray(255 * truth),
        "palette.png": palette,
        "blue.png": Image.fromarray(np.dstack([0 * truth, 0 * truth, 200 * truth])),
        "layer.png": Image.fromarray(np.dstack([0 * truth] * 3 + [255 * truth])),
    }
    for name, picture in forms.items():
        picture.save(tmp_path / name)
        assert np.array_equal(read_mask(tmp_path / name), truth), name


def test_a_damaged_or_newer_model_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "XDG_CACHE_HOME", str(tmp_path))
    model = shutil.copytree(ModelFolder.open("fast").path, tmp_path / "model")
    (model / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(CamoError, match="damaged"):
        Detector(DetectorSettings(model=str(model)))
    (model / "model.json").write_text('{"format_version": 2}')
    with pytest.raises(CamoError, match="update camo"):
        ModelFolder.open(model)
