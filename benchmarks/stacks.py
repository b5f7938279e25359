"""The tables of Chen et al. (Photonics 9(12):915, 2022) on `stacks/`, with the default method beside them."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from brdf_mapping.fixed_camera.lights import find_lights
from brdf_mapping.fixed_camera.photos import Photos, read_photos, steadied
from brdf_mapping.fixed_camera.segment import segment, segment_as_the_paper
from brdf_mapping.reflectance.cook_torrance import bench_curve, reconstruction
from brdf_mapping.reflectance.paper import split_in_two
from brdf_mapping.settings import SegmentSettings
from camo_common.arrays import Array
from camo_common.parallel import worker_threads
from camo_perception.pairs import read_mask

from common import DATA, table

DIMENSIONS = range(3, 14, 2)


def measure(method: Callable[[], Array], truth: Array) -> Array:
    """Pd, Fa and seconds. As in equation 22, Fa is a share of the whole picture."""
    start = time.perf_counter()
    found = method().reshape(truth.shape) > 0
    return np.array([found[truth].mean(), (found & ~truth).mean(), time.perf_counter() - start])


def by_grey_levels(greys: Array) -> Array:
    """Both baselines: K-means on one photo's grey levels, or on those of all."""
    features = greys.reshape(len(greys), -1).T
    return split_in_two(features)(features) > 0.5


def by_the_paper(photos: Photos, lights: Array, dimensions: int) -> Array:
    return segment_as_the_paper(photos, lights, dimensions).mask


def methods_on(stack: Path) -> dict[str, Array]:
    settings, truth = SegmentSettings(), read_mask(stack / "truth.png")
    found = find_lights(stack, settings)
    lights = np.array(list(found.values()))
    with worker_threads() as executor:
        photos = read_photos(list(found), executor)
        results = {
            "Default": measure(lambda: segment(steadied(photos, executor), lights, settings.threshold).mask, truth)
        }
    for count in DIMENSIONS:
        results[f"Paper, {count} coefficients"] = measure(partial(by_the_paper, photos, lights, count), truth)
    singles = np.array([measure(partial(by_grey_levels, grey[None]), truth) for grey in photos.greys])
    return results | {
        "One grey image, best Pd": singles[singles[:, 0].argmax()],
        "One grey image, best Fa": singles[singles[:, 1].argmin()],
        "One grey image, mean": singles.mean(axis=0),
        "All grey levels": measure(partial(by_grey_levels, photos.greys), truth),
    }


def main() -> None:
    results = {stack.name: methods_on(stack) for stack in sorted((DATA / "stacks").iterdir())}
    rows = []
    for method in next(iter(results.values())):
        each = np.array([of_stack[method] for of_stack in results.values()])
        cells = [f"{pd:.3f} / {fa:.3f}" for pd, fa, _ in [*each, each.mean(axis=0)]]
        rows.append([method, *cells])
    table("Pd / Fa", ["Method", *results, "Mean"], rows)

    sines, rows = np.sin(np.radians(np.arange(0, 77, 2))), []
    for roughness in (0.1, 0.2, 0.4, 0.8):
        curve = bench_curve(sines, roughness)
        errors = (np.abs(reconstruction(roughness, count)(sines) - curve).mean() / curve.mean() for count in DIMENSIONS)
        rows.append([roughness, *(f"{error:.1%}" for error in errors)])
    table("Cook-Torrance from its first Chebyshev terms: mean error from 0° to 76°", ["Roughness", *DIMENSIONS], rows)


if __name__ == "__main__":
    main()
