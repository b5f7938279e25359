"""Links a survey's frames in widening rounds: along each pass, then between footprints, then around stragglers."""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from brdf_mapping.registration.features import on_level_ground
from brdf_mapping.registration.layout import Layout, lay_out
from brdf_mapping.registration.matching import Link, Pair, link_frames
from brdf_mapping.registration.pairs import pairs_around, pairs_by_footprint, pairs_in_sequence
from brdf_mapping.registration.priors import Priors
from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.store import Cache
from camo_common.arrays import Array
from camo_common.parallel import map_lazily
from camo_common.progress import progress

WELL_LINKED = 3


def link_survey(frames: list[Frame], cache: Cache, priors: Priors, executor: Executor) -> Layout:
    gps = priors.position[:, 0] + 1j * priors.position[:, 1]
    tried: dict[Pair, Link | None] = {}

    def with_pairs(pairs: set[Pair]) -> Layout:
        new = sorted(pairs - tried.keys())
        links = map_lazily(executor, partial(link_frames, cache), ((frames[a], frames[b]) for a, b in new))
        tried.update(zip(new, progress(links, "Matching frames", len(new)), strict=True))
        return lay_out({pair: link for pair, link in tried.items() if link}, gps)

    layout = with_pairs(pairs_in_sequence(priors.pass_index))
    if np.isfinite(layout.scale).any():
        layout = with_pairs(pairs_by_footprint(*_footprints(layout, priors), priors.pass_index))
    link_count = np.bincount(np.array(list(layout.links), int).ravel(), minlength=len(gps))
    stragglers = np.flatnonzero((link_count < WELL_LINKED) | ~largest_group(layout))
    if not len(stragglers):
        return layout
    return with_pairs(pairs_around(stragglers, _footprints(layout, priors)[0]))


def largest_group(layout: Layout) -> Array:
    placed = np.isfinite(layout.scale)
    return placed & (layout.group == np.bincount(layout.group, placed).argmax())


def _footprints(layout: Layout, priors: Priors) -> tuple[Array, Array]:
    """The middle of each frame's ground, and half its shorter side. A frame not yet placed looks straight down."""
    borders = [lens.border() for lens in priors.lenses]
    outlines = np.array(
        [on_level_ground(borders[i], r)[0] for i, r in zip(priors.lens_index, priors.rotation, strict=True)]
    )
    middle = np.array([on_level_ground(np.zeros((1, 2)), rotation)[0][0] for rotation in priors.rotation])
    placed = np.isfinite(layout.scale)
    usual_height = np.median(np.abs(layout.scale[placed])) if placed.any() else 0
    reach = np.abs(outlines - middle[:, None]).min(axis=1) * np.where(placed, np.abs(layout.scale), usual_height)
    return layout.position + np.where(placed, layout.scale * middle, 0), reach
