"""findings.geojson."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio.features

from brdf_mapping.site_map import SiteMap
from camo_common.arrays import Array
from camo_common.regions import Region

DEGREE_DIGITS = 8  # a millimetre


@dataclass(frozen=True)
class Finding:
    rank: int
    latitude: float
    longitude: float
    area_m2: float
    score: float
    views: int

    @classmethod
    def of(cls, rank: int, region: Region, site_map: SiteMap) -> "Finding":
        latitude, longitude = _places(site_map, np.array(region.centre)).tolist()
        score, views = site_map.verdict.score_of(region), np.median(region.values(site_map.samples))
        return cls(rank, latitude, longitude, round(site_map.area(region.inside), 2), round(score, 2), int(views))


def list_findings(site_map: SiteMap) -> list[Finding]:
    return [Finding.of(rank, region, site_map) for rank, region in enumerate(site_map.verdict.findings, 1)]


def write_findings(path: Path, site_map: SiteMap, findings: list[Finding]) -> None:
    features = [
        {"type": "Feature", "properties": vars(finding), "geometry": _polygon(region, site_map)}
        for finding, region in zip(findings, site_map.verdict.findings, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}) + "\n")


def _polygon(region: Region, site_map: SiteMap) -> dict[str, object]:
    shape, _ = next(rasterio.features.shapes(region.inside.astype(np.uint8), region.inside, connectivity=8))
    rings = [_places(site_map, np.add(ring, [region.left - 0.5, region.top - 0.5])) for ring in shape["coordinates"]]
    return {"type": "Polygon", "coordinates": [ring[:, ::-1].tolist() for ring in rings]}


def _places(site_map: SiteMap, cells: Array) -> Array:
    metres = np.stack(site_map.grid.to_metres(cells[..., 0], cells[..., 1]), axis=-1)
    return site_map.scene.site.to_places(metres).round(DEGREE_DIGITS)
