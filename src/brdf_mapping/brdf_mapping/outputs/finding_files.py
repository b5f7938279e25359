"""The findings as GeoJSON, KML and CSV."""

import csv
import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import rasterio.features
from pyproj import CRS

from brdf_mapping.findings import Finding
from brdf_mapping.site_map import SiteMap
from camo_common.arrays import Array
from camo_common.regions import Region
from camo_common.templates import write_from_template


def write_findings(folder: Path, site_map: SiteMap, findings: list[Finding]) -> None:
    features = [
        {
            "type": "Feature",
            "properties": finding.properties,
            "geometry": {
                "type": "Polygon",
                "coordinates": [site_map.places(ring)[:, ::-1].tolist() for ring in rings_of(finding.region)],
            },
        }
        for finding in findings
    ]
    (folder / "findings.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}) + "\n")
    write_from_template(folder / "findings.kml", Path(__file__).with_name("findings.kml.j2"), features=features)
    with (folder / "findings.csv").open("w", newline="") as file:
        # GDAL takes a column named WKT for the geometry, and a .prj beside the file for its coordinates' system.
        table = csv.DictWriter(file, [*(one.name for one in fields(Finding) if one.name != "region"), "WKT"])
        table.writeheader()
        table.writerows(one.properties | {"WKT": f"POINT ({one.longitude:.8f} {one.latitude:.8f})"} for one in findings)
    (folder / "findings.prj").write_text(CRS("EPSG:4326").to_wkt("WKT1_GDAL") + "\n")


def rings_of(region: Region) -> list[Array]:
    """Along its cells' edges, as columns and rows. The outer one is first."""
    shape, _ = next(rasterio.features.shapes(region.inside.astype(np.uint8), region.inside, connectivity=8))
    return [np.add(ring, [region.left - 0.5, region.top - 0.5]) for ring in shape["coordinates"]]
