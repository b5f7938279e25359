"""`--method paper` on a survey: each cell's most nearly vertical grey level in each pass, split in two by K-means."""

import numpy as np

from brdf_mapping.cell_values import CLEAR, NOT_JUDGED, Coverage
from brdf_mapping.grid import Window
from brdf_mapping.reflectance.judge import Judgement
from brdf_mapping.reflectance.paper import expansion_matrix, split_in_two
from brdf_mapping.reflectance.patch import Patch
from brdf_mapping.site_map import SiteMap
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.regions import find_regions

THRESHOLD = 0.5
CLUSTERED_CELLS = 1_000_000


def judge_as_the_paper(site_map: SiteMap, coefficients: int) -> Judgement:
    """It reads the layer `greys`, and writes the layers that `judge_site` does. It promises nothing of clear ground."""
    rasters, passes = site_map.rasters, site_map.scene.passes
    heights = np.array([one.suns[:, 2].mean() for one in passes])
    expansion = expansion_matrix(np.sqrt(1 - heights**2), coefficients)

    def expanded(block: Window) -> Array:
        """NaN where a pass is missing."""
        return np.atleast_3d(rasters.read("greys", block)) @ expansion

    learnt = []
    for block in site_map.blocks:
        cells = (layer := expanded(block))[np.isfinite(layer[..., 0])]
        learnt.append(cells[:: len(cells) * len(site_map.blocks) // CLUSTERED_CELLS + 1].copy())
    if len(passes) < 2 or sum(map(len, learnt)) < 2:
        raise CamoError("the paper's method needs two or more passes over the same ground: add one, or use the default")
    scorer = split_in_two(np.vstack(learnt))

    for block in site_map.blocks:
        features, seen = expanded(block), rasters.read("orthophoto", block)[..., 3] > 0
        judged = np.isfinite(features[..., 0]) & seen
        score = np.full(judged.shape, np.nan, np.float32)
        rasters.write("detectable", block, score)
        if judged.any():
            score[judged] = scorer(features[judged])
        coverage = np.select([judged, seen], [Coverage.JUDGED, Coverage.FEW_VIEWS], Coverage.UNSEEN)
        mask = np.where(judged, CLEAR, NOT_JUDGED)
        for name, layer in {"coverage": coverage, "mask": mask, "clusters": judged}.items():
            rasters.write(name, block, layer.astype(np.uint8))
        rasters.write("score", block, score)
        rasters.write("coefficients", block, features)

    regions = site_map.regions(lambda window: find_regions(rasters.read("score", window) > THRESHOLD))
    numbers = frozenset(one.number for one in passes)
    patches = [Patch(one, float(site_map.values("score", one).mean()), len(passes), numbers) for one in regions]
    return Judgement(patches, THRESHOLD, tuple(f"f{number}" for number in range(coefficients)), None)
