"""A tile as seen from straight above."""

import cv2
import numpy as np

from brdf_mapping.grid import Field
from brdf_mapping.sampling.brightness import GAMMA
from brdf_mapping.sampling.tiling import Tile
from brdf_mapping.sampling.view import View
from camo_common.arrays import Array

# A cell's colour comes from the few views nearest to its vertical: more would blur it, and one would leave seams.
VERTICAL_PREFERENCE = 24
OTHER_PASSES = 1e-4  # their shadows lie elsewhere, so they only fill gaps


def orthophoto(main_pass: int, offsets: dict[int, Field], tile: Tile) -> Array:
    """BGRA bytes. `offsets` has, by pass number, how much brighter that pass is than the others."""
    dimming = {number: np.exp(offset.on(tile.grid) / -GAMMA) for number, offset in offsets.items()}
    total, weights = np.zeros((*tile.grid.shape, 3), np.float32), np.zeros(tile.grid.shape, np.float32)
    for view in tile.views:
        columns, rows = view.project(*tile.grid.centres(), tile.height)
        colour = cv2.remap(view.layer("even_colour"), columns, rows, cv2.INTER_LINEAR)
        to_border = np.minimum(1 - np.abs(columns / view.reach[0] - 1), 1 - np.abs(rows / view.reach[1] - 1))
        weight = cv2.pow(_verticality(view, tile), VERTICAL_PREFERENCE) * np.clip(4 * to_border, 0.01, 1) ** 2
        weight *= (colour[..., 3] == 255) * np.float32(1 if view.pose.frame.pass_number == main_pass else OTHER_PASSES)
        total += colour[..., :3] * (weight * dimming[view.pose.frame.pass_number])[..., None]
        weights += weight
    return cv2.convertScaleAbs(
        np.dstack([total / np.maximum(weights, 1e-30)[..., None], (weights > 0) * np.float32(255)])
    )


def vertical_greys(passes: list[int], tile: Tile) -> Array:
    """Each pass's most nearly vertical grey level as the camera gave it, or NaN: the paper's stack, on a survey."""
    greys = np.full((*tile.grid.shape, len(passes)), np.nan, np.float32)
    best = np.zeros_like(greys)
    for view in tile.views:
        colour = cv2.remap(view.layer("colour"), *view.project(*tile.grid.centres(), tile.height), cv2.INTER_LINEAR)
        verticality = _verticality(view, tile) * (colour[..., 3] == 255)
        index = passes.index(view.pose.frame.pass_number)
        better = verticality > best[..., index]
        greys[better, index], best[better, index] = (
            cv2.cvtColor(colour, cv2.COLOR_BGRA2GRAY)[better],
            verticality[better],
        )
    return greys


def _verticality(view: View, tile: Tile) -> Array:
    """The cosine of the camera's zenith angle."""
    return np.maximum(view.pose.seen_from(*tile.grid.centres(), tile.height)[2], 0.2)
