"""One ranked list of what reflectance and appearance have found."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from brdf_mapping.appearance import is_agreed
from brdf_mapping.cell_values import FOUND
from brdf_mapping.reflectance.judge import Judgement
from brdf_mapping.reflectance.patch import Patch
from brdf_mapping.site_map import SiteMap
from camo_common.regions import Region

BORNE_OUT_SHARE = 0.25  # of a reflectance finding, that appearance must cover to count for it
# Beyond any of these a finding is likely a road, a ditch, water or a roof.
LONGEST_M, MOST_OBLONG, HIGHEST_M = 20.0, 5.0, 2.5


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
    error_m: float  # its true place is that near nine times in ten
    form: str  # compact, extended or high
    passes: tuple[int, ...]  # whose reflectance shows it
    absent_in: tuple[int, ...]  # passes that show plain ground there
    region: Region  # in the map's cells

    @property
    def properties(self) -> dict[str, object]:
        """For tables, whose cells hold no lists."""
        return {
            name: " ".join(map(str, value)) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
            if name != "region"
        }


def list_findings(site_map: SiteMap, judgement: Judgement, by_appearance: list[Region]) -> list[Finding]:
    """Most confident first. It marks them in the map."""
    findings = []
    for patch in judgement.patches:
        is_both = bool(by_appearance) and is_agreed(site_map.values("votes", patch.region)).mean() >= BORNE_OUT_SHARE
        findings.append(_finding(site_map, patch, "both" if is_both else "reflectance", judgement.threshold))
        if is_both or findings[-1].form == "compact":
            site_map.mark_found(patch.region)
    # Reflectance draws the better outline, so a region that overlaps its finding adds no other. One on a road does.
    for region in [region for region in by_appearance if FOUND not in site_map.values("mask", region)]:
        scores = site_map.values("score", region)
        score = float(np.nanmean(scores)) if np.isfinite(scores).any() else np.nan
        findings.append(_finding(site_map, Patch(region, score, 0), "appearance", judgement.threshold))
    for finding in findings:
        site_map.mark_found(finding.region)
    findings.sort(key=lambda finding: -finding.confidence)
    return [replace(one, rank=rank, confidence=round(one.confidence, 3)) for rank, one in enumerate(findings, 1)]


def _finding(site_map: SiteMap, patch: Patch, evidence: str, threshold: float) -> Finding:
    doubt, marked = 1.0, 0
    if evidence != "reflectance":
        marking, seeing, sureness = site_map.values("votes", patch.region).T
        marked = int(np.percentile(marking, 90))
        # The detector's mean probability over all views, which counts for more the more there are.
        doubt *= 1 - float(sureness.sum() / seeing.sum()) * marked / (marked + 3)
    if evidence != "appearance":
        doubt *= 0.5 ** (patch.score / threshold)
    form = _form(site_map, patch)
    centre = np.array(patch.region.centre)
    latitude, longitude = site_map.places(centre).tolist()
    return Finding(
        rank=0,
        latitude=latitude,
        longitude=longitude,
        area_m2=round(patch.region.area * site_map.grid.cell**2, 2),
        confidence=(1 - doubt) * (1 if form == "compact" else 0.5),  # a compact patch has at least 0.5
        evidence=evidence,
        score=None if np.isnan(patch.score) else round(patch.score, 2),
        views=patch.views or marked,
        appearance_views=marked,
        error_m=round(site_map.scene.place_error.at(np.array(site_map.grid.to_metres(*centre))), 1),
        form=form,
        passes=tuple(sorted(patch.passes)),
        absent_in=tuple(sorted(patch.absent_in)),
        region=patch.region,
    )


def _form(site_map: SiteMap, patch: Patch) -> str:
    region, cell = patch.region, site_map.grid.cell
    length = (max(cv2.minAreaRect(cv2.findNonZero(region.inside.astype(np.uint8)))[1]) + 1) * cell
    if patch.goes_on or length > LONGEST_M or length**2 > MOST_OBLONG * max(region.area * cell**2, 5):
        return "extended"
    rise = site_map.rasters.read("height", region.window) - site_map.scene.terrain.on(site_map.grid.part(region.window))
    return "high" if np.mean(rise[region.inside] > HIGHEST_M) > 0.5 else "compact"
