"""The map's layers, as Cloud-Optimized GeoTIFFs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import ColorInterp

from brdf_mapping.outputs.mask_values import CLEAR, FOUND, NOT_JUDGED
from brdf_mapping.site_map import SiteMap
from camo_common.arrays import Array
from camo_common.regions import paint_regions

FINDING_CLUSTER = 100


def write_rasters(folder: Path, site_map: SiteMap) -> None:
    verdict, judged = site_map.verdict, site_map.verdict.judged
    found = paint_regions(verdict.findings, site_map.grid.shape) > 0
    mask = np.select([found, judged], [FOUND, CLEAR], NOT_JUDGED).astype(np.uint8)
    coefficients = np.where(judged[..., None], verdict.coefficients, np.nan)
    _write(folder / "mask.tif", site_map, mask, NOT_JUDGED, ["found"])
    _write(folder / "score.tif", site_map, verdict.score, np.nan, ["score"])
    _write(folder / "coefficients.tif", site_map, coefficients, np.nan, verdict.names)
    _write(folder / "clusters.tif", site_map, np.where(found, np.uint8(FINDING_CLUSTER), verdict.kinds), 0, ["kind"])
    _write(folder / "height.tif", site_map, np.where(site_map.seen, site_map.height, np.nan), np.nan, ["height"])
    _write(
        folder / "orthophoto.tif",
        site_map,
        site_map.orthophoto[..., [2, 1, 0, 3]],
        None,
        ["red", "green", "blue", "alpha"],
    )


def transform_of(site_map: SiteMap) -> rasterio.Affine:
    grid, (east, north) = site_map.grid, site_map.scene.site.origin
    return rasterio.Affine(grid.cell, 0, east + grid.west, 0, -grid.cell, north + grid.north)


def _write(path: Path, site_map: SiteMap, layer: Array, nodata: float | None, names: Sequence[str]) -> None:
    bands = np.moveaxis(np.atleast_3d(layer), 2, 0)
    count, height, width = bands.shape
    place = {"crs": site_map.scene.site.crs, "transform": transform_of(site_map)}
    packing = {"compress": "deflate", "level": 1, "overview_resampling": "nearest"}
    with rasterio.open(
        path, "w", "COG", width, height, count, dtype=bands.dtype, nodata=nodata, **place, **packing
    ) as file:
        file.write(bands)
        file.descriptions = tuple(names)
        if "alpha" in names:
            file.colorinterp = [ColorInterp[name] for name in names]
