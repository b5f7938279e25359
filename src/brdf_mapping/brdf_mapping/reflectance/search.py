"""Searches one block of the site: samples and a surface in; out, its patches and its layers."""

from dataclasses import dataclass

import cv2
import numpy as np

from brdf_mapping.grid import Window, parts_within, whole, within
from brdf_mapping.reflectance.contrast import SearchedPass, measure_contrasts
from brdf_mapping.reflectance.detectability import smallest_detectable
from brdf_mapping.reflectance.layers import BlockLayers, Searched
from brdf_mapping.reflectance.outlines import Outline, Peak, find_peaks, outline_peak
from brdf_mapping.reflectance.patch import Patch
from brdf_mapping.reflectance.pyramid import enlarged
from brdf_mapping.reflectance.scoring import Scorer
from brdf_mapping.reflectance.surface import Surface
from brdf_mapping.sampling.lighting import distinct_suns
from camo_common.arrays import Array
from camo_common.regions import Region, paint_regions


@dataclass(frozen=True)
class Tuning:
    some_passes: float = 0.67  # of its score, for what lay there in only some: more sets give chance more tries
    least_lack: float = 0.35  # of an object; even net has 0.6, and patches of grass or soil stay under this
    near_miss: float = 0.7  # of the threshold: a score that is no finding, but leaves its ground uncleared
    dimmed: float = 0.6  # the share of its lack that blur may leave of a small object


TUNING = Tuning()
# By pass number and scale: the lack in that pass alone, and its spread.
LackByPass = dict[int, list[tuple[Array, Array]]]


@dataclass(frozen=True)
class Search:
    """What all blocks share."""

    threshold: float
    clear_area: float
    factor: int  # the map's cells along the side of one of the samples'
    repeats: Array  # by pass and pass: the share of the first one's views that the second repeats under its sun


def search_block(search: Search, work: tuple[list[SearchedPass], Surface, Window]) -> tuple[list[Patch], BlockLayers]:
    """The window is the block's own part of the samples' grid. The surface has a margin around it."""
    passes, surface, block = work
    moments, offered = measure_contrasts(passes, surface)
    scorer = Scorer(moments, distinct_suns(np.array([one.sun for one in passes])).tolist(), surface)
    throughout = [index for index, one in enumerate(moments) if one[0].views.any()] or [0]

    best = np.full(surface.grid.shape, -np.inf, np.float32)
    candidates: list[tuple[Peak, Outline]] = []
    alone: LackByPass = {}
    for chosen in [*_parts_of(throughout), throughout]:  # all come last, and leave their scores for the layers
        weights = {index: 1 / search.repeats[index, chosen].sum().item() for index in chosen}
        scores = scorer.scores(weights, 1 if chosen == throughout else TUNING.some_passes)
        if len(chosen) == 1:
            alone[passes[chosen[0]].number] = [(one.lack, one.spread) for one in scores]
        for scale, one in enumerate(scores):
            np.maximum(best, enlarged(one.score, 2**scale), out=best)
        # What has only just arrived matters most, so any sign in the last pass leaves its ground uncleared.
        leniency = TUNING.some_passes if chosen == throughout[-1:] != throughout else 1
        peaks = find_peaks(scores, leniency * TUNING.near_miss * search.threshold)
        candidates += [(peak, outline_peak(peak, scores, surface.standing, search.factor)) for peak in peaks]

    own = within(block, surface.window)
    down, right = (search.factor * span.start for span in surface.window)
    patches = [
        Patch(one.region.moved(right, down), peak.score, peak.views, *_passes_of(peak, alone), one.lack, one.goes_on)
        for peak, one in candidates
        if peak.score >= search.threshold and one.lack >= TUNING.least_lack and peak.is_in(own)
    ]
    suspects = _cells_around([one.region for peak, one in candidates if _is_suspect(peak, one)], surface, search.factor)
    detectable = smallest_detectable(scores, surface.grid.cell, search.threshold, TUNING.least_lack)
    layers = Searched(scores, best, detectable, suspects, offered).layers(surface, search.clear_area)
    return patches, BlockLayers._make(layer[own].copy() for layer in layers)


def _parts_of(passes: list[int]) -> list[list[int]]:
    """Of passes in order of time, those after an object arrived, before it left, or in which alone it lay there."""
    several = [part for cut in range(2, len(passes)) for part in (passes[:cut], passes[-cut:])]
    return [*several, *([one] for one in passes if passes[1:])]


def _is_suspect(peak: Peak, outline: Outline) -> bool:
    is_small = peak.scale < 2
    return outline.lack >= TUNING.least_lack * (TUNING.dimmed if is_small else 1)


def _passes_of(peak: Peak, alone: LackByPass) -> tuple[frozenset[int], frozenset[int]]:
    """Those that show it, and those that show plain ground there. The rest cannot tell."""
    seen, absent = set(), set()
    half = min(peak.lack, 1) / 2  # beyond 1 it is gloss, which shows under only some suns
    for number, by_scale in alone.items():
        lack, spread = (layer[peak.row, peak.column] for layer in by_scale[peak.scale])
        if lack >= max(half, spread):
            seen.add(number)
        elif lack + spread < half:
            absent.add(number)
    return frozenset(seen), frozenset(absent)


def _cells_around(regions: list[Region], surface: Surface, factor: int) -> Array:
    """The samples' cells that are in or beside those regions of the map's cells."""
    shape = surface.grid.finer(factor).shape
    mask = paint_regions(parts_within(regions, whole(shape)), shape)
    return cv2.dilate(mask[::factor, ::factor], np.ones((5, 5))) > 0
