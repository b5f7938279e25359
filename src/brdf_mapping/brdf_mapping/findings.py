"""One ranked list of what reflectance and appearance have found."""

from dataclasses import dataclass, replace

import numpy as np

from brdf_mapping.appearance import is_agreed
from brdf_mapping.cell_values import FOUND
from brdf_mapping.site_map import SiteMap
from camo_common.regions import Region

BORNE_OUT_SHARE = 0.25  # of a reflectance finding, that appearance must cover to count for it


@dataclass(frozen=True)
class Finding:
    rank: int
    latitude: float
    longitude: float
    area_m2: float
    confidence: float  # it orders findings, and is no measured probability
    evidence: str  # reflectance, appearance or both
    score: float | None  # of its reflectance, where that could be judged
    views: int  # frames that measured it, or for appearance alone that marked it
    appearance_views: int  # frames in which the detector marked it
    region: Region  # in the map's cells

    @property
    def properties(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "region"}


def list_findings(site_map: SiteMap, by_appearance: list[Region]) -> list[Finding]:
    """Most confident first. It marks them in the map."""
    by_reflectance = site_map.regions(lambda window: site_map.method.outline(site_map.rasters.read("score", window)))
    findings = []
    for region in by_reflectance:
        is_both = bool(by_appearance) and is_agreed(site_map.values("votes", region)).mean() >= BORNE_OUT_SHARE
        findings.append(_finding(site_map, region, "both" if is_both else "reflectance"))
        site_map.mark_found(region)
    # Reflectance draws the better outline, so a region that overlaps one of its findings adds no other.
    for region in [region for region in by_appearance if FOUND not in site_map.values("mask", region)]:
        findings.append(_finding(site_map, region, "appearance"))
        site_map.mark_found(region)
    findings.sort(key=lambda finding: -finding.confidence)
    return [replace(one, rank=rank, confidence=round(one.confidence, 3)) for rank, one in enumerate(findings, 1)]


def _finding(site_map: SiteMap, region: Region, evidence: str) -> Finding:
    scores = site_map.values("score", region)
    score = float(np.nanmean(scores)) if np.isfinite(scores).any() else None
    doubt, views, marked = 1.0, 0, 0
    if evidence != "reflectance":
        marking, seeing, sureness = site_map.values("votes", region).T
        views = marked = int(np.percentile(marking, 90))
        # The detector's mean probability over all views, which counts for more the more there are.
        doubt *= 1 - float(sureness.sum() / seeing.sum()) * marked / (marked + 3)
    if evidence != "appearance":
        views = int(np.median(site_map.values("samples", region)))
        doubt *= 0.5 ** ((score or 0) / site_map.method.threshold)
    latitude, longitude = site_map.places(np.array(region.centre)).tolist()
    area = round(region.area * site_map.grid.cell**2, 2)
    return Finding(0, latitude, longitude, area, 1 - doubt, evidence, score and round(score, 2), views, marked, region)
