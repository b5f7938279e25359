"""A finished map in a few sentences, and the warnings that its light calls for."""

import logging

import numpy as np

from brdf_mapping.cell_values import Coverage
from brdf_mapping.findings import Finding
from brdf_mapping.reflectance.judge import Judgement
from brdf_mapping.sampling.lighting import distinct_suns, passes_and_suns
from brdf_mapping.scene import Scene
from brdf_mapping.site_map import SiteMap

log = logging.getLogger(__name__)


def summarise(site_map: SiteMap, judgement: Judgement, findings: list[Finding]) -> str:
    areas, scene = site_map.areas(), site_map.scene
    seen = sum(areas.values()) - areas[Coverage.UNSEEN]
    found = {0: "Nothing found", 1: "1 finding"}.get(len(findings), f"{len(findings)} findings")
    if judgement.clear_area is None:
        verdict = f"{found} on the {areas[Coverage.JUDGED]:,.0f} m² that could be judged, of {seen:,.0f} m² seen."
    elif (clear := site_map.clear_area()) >= 0.5:
        promise = f"clear for things of {judgement.clear_area:g} m² or more"
        promise += " that lay there throughout" * (len(scene.passes) > 1)
        verdict = f"{found}. Of {seen:,.0f} m² seen, {clear:,.0f} m² are {promise}."
    else:
        outcome = found if findings else "Nothing could be judged"
        verdict = f"{outcome}, and none of the {seen:,.0f} m² seen is clear: {_why_nothing_is_clear(scene, judgement)}."
    suns = len(set(distinct_suns(np.array([one.sun for one in scene.passes if one.can_clear]))))
    flown = passes_and_suns(len(scene.passes), suns)
    return f"{verdict} {len(scene.poses)} of {len(scene.frames)} frames registered, in {flown}."


def warn_of_no_sunshine(scene: Scene) -> None:
    if dull := [one.number for one in scene.passes if not (one.illumination.is_sunlit or one.clock.is_doubted)]:
        log.warning(
            "Pass %s clears no ground, since no hot spot is sure in its pictures: the sky was overcast, the sun too "
            "low, its time wrong or the frames too few. Fly again in sunshine",
            ", ".join(map(str, dull)),
        )


def _why_nothing_is_clear(scene: Scene, judgement: Judgement) -> str:
    if any(one.can_clear for one in scene.passes):
        return f"a thing of {judgement.clear_area:g} m² could have been missed anywhere"
    if any(one.clock.is_doubted for one in scene.passes):
        return "the light does not fit the pictures' time"
    return "the pictures show no sure sign of sunshine"
