"""`camo map` against COLMAP, and `camo segment` against the paper's method."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from sklearn.cluster import KMeans

from brdf_mapping.fixed_camera.lights import find_lights
from brdf_mapping.fixed_camera.photos import read_photos, steadied
from brdf_mapping.fixed_camera.segment import segment
from brdf_mapping.settings import SegmentSettings
from camo_common.arrays import Array
from camo_common.parallel import worker_threads
from camo_perception.pairs import read_mask

from common import DATA, Row, camo, duration, seconds
from stacks import measure
from surveys import SCORER, camera_error, cameras, fit_error

SCRUB = DATA / "surveys" / "scrub"
PASSES = sorted(SCRUB.glob("pass_*"))
# The target, and the options of feature extraction and of pairing.
COLMAP = {
    "by default": ("5x", {}, {}),
    "set for speed": ("2x", {"sift": {"max_num_features": 1500}}, {"max_num_neighbors": 15}),
}


def rows(scratch: Path) -> Iterator[Row]:
    yield segmentation()
    took, _ = camo("map", *PASSES, "--out", scratch / "map")
    with_appearance, _ = camo("map", *PASSES, "--appearance", "--out", scratch / "both")
    yield Row("`camo map --appearance`, `scrub`", duration(with_appearance), accuracy=found_in(scratch / "both"))
    yield Row("`camo plan`", duration(camo("plan", "46.2,9", "--out", scratch / "plan")[0]))
    own = f"{found_in(scratch / 'map')}, cameras to {camera_error(scratch / 'map', SCRUB / 'truth'):.3f} m"
    if not find_spec("pycolmap"):
        yield Row("`camo map`, `scrub`", duration(took), "pycolmap is not installed", accuracy=own)
        return
    for name, (target, *options) in COLMAP.items():
        peer, error = colmap(scratch / target, *options)
        yield Row.against(
            "`camo map`, `scrub`", took, peer, f"pycolmap's poses alone, {name}", target, f"{own}; {error}"
        )


def found_in(out: Path) -> str:
    score = json.loads(subprocess.check_output([sys.executable, SCORER, out / "mask.tif", SCRUB / "truth"]))
    return "{found} of {objects}, {false_regions} false".format(**score)


def colmap(scratch: Path, extraction: dict[str, object], pairing: dict[str, object]) -> tuple[float, str]:
    """With one camera for all photos, and only GPS neighbours matched."""
    scratch.mkdir()
    os.environ["GLOG_minloglevel"] = "2"  # noqa: SIM112
    import pycolmap

    database, models = scratch / "colmap.db", {}
    names = {f"{p.name}/{f.name}": (p.name[5:], str(n)) for p in PASSES for n, f in enumerate(sorted(p.iterdir()), 1)}

    def poses() -> None:
        pycolmap.extract_features(
            database, SCRUB, list(names), pycolmap.CameraMode.SINGLE, extraction_options=extraction
        )
        pycolmap.match_spatial(database, pairing_options=pairing)
        models.update(pycolmap.incremental_mapping(database, SCRUB, scratch))

    took = seconds(poses)
    images = max(models.values(), key=lambda model: model.num_reg_images()).images.values()
    known = cameras(SCRUB / "truth" / "cameras.csv", ["east", "north", "up"])
    found, true = zip(
        *((one.projection_center(), known[names[one.name]]) for one in images if one.has_pose), strict=True
    )
    return took, f"{len(found)} of {len(names)} cameras to {fit_error(np.array(found), np.array(true)):.3f} m"


def plain_paper(greys: Array, lights: Array) -> Array:
    """Equations 17 to 20 as one would first write them, with seven coefficients and scikit-learn's defaults."""
    order = np.argsort(sines := np.hypot(lights[:, 0], lights[:, 1]))
    x, samples = sines[order].clip(0, 0.9999), greys[order].reshape(len(order), -1).astype(float)
    integrate = getattr(np, "trapezoid", None) or np.trapz
    weights = 2 / np.pi * chebvander(x, 6) / np.sqrt(1 - x * x)[:, None] * [0.5, 1, 1, 1, 1, 1, 1]
    features = np.column_stack([integrate(samples * weight[:, None], x, axis=0) for weight in weights.T])
    labels = KMeans(2, random_state=0).fit_predict(features)
    return labels != np.bincount(labels).argmax()


def segmentation() -> Row:
    """Without reading the files. The stacks have 36 to 46 photos of 250 x 250."""
    settings, results = SegmentSettings(), []
    for stack in sorted((DATA / "stacks").iterdir()) * 3:
        found, truth = find_lights(stack, settings), read_mask(stack / "truth.png")
        lights = np.array(list(found.values()))
        with worker_threads() as executor:
            photos = read_photos(list(found), executor)
            own = measure(
                lambda p=photos, at=lights: segment(steadied(p, executor), at, settings.threshold).mask, truth
            )
        results.append([own, measure(lambda p=photos, at=lights: plain_paper(p.greys, at), truth)])
    (pd, fa, own), (peer_pd, peer_fa, peer) = np.mean(results, axis=0)
    accuracy = f"Pd {pd:.3f}, Fa {fa:.3f}; {peer_pd:.3f}, {peer_fa:.3f}"
    return Row.against("Segmenting a light stack", own, peer, "the paper in plain NumPy", "2x", accuracy)
