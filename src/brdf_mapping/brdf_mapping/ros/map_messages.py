"""A map's files as the messages that RViz and other nodes take."""

import array
import json
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from camo_msgs.msg import Finding, FindingArray
from geometry_msgs.msg import Point, Pose, Vector3
from nav_msgs.msg import MapMetaData, OccupancyGrid
from pyproj import Proj
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from brdf_mapping.cell_values import CLEAR, FOUND
from brdf_mapping.rasters import overview
from camo_common.ros.images import to_image

TOPICS = {"mask": Image, "orthophoto": Image, "grid": OccupancyGrid, "markers": MarkerArray, "findings": FindingArray}
LONGEST_SIDE = 4096  # of what is published; the files keep every cell
MAGENTA = ColorRGBA(r=1.0, g=0.0, b=1.0, a=1.0)


def map_messages(folder: Path, header: Header) -> dict[str, Any]:
    """By topic. The frame's origin is the middle of the map, and its axes are those of the map's UTM zone."""
    with rasterio.open(folder / "orthophoto.tif") as file:
        orthophoto = overview(file, LONGEST_SIDE)[..., 2::-1]
    with rasterio.open(folder / "mask.tif") as file:
        mask, project = overview(file, LONGEST_SIDE), Proj(file.crs)
        cell = file.res[0] * max(file.shape) / max(mask.shape)
        middle = np.reshape(file.bounds, (2, 2)).mean(axis=0)

    def point(longitude: float, latitude: float) -> Point:
        east, north = (project(longitude, latitude) - middle).tolist()
        return Point(x=east, y=north)

    findings, markers = [], [Marker(header=header, action=Marker.DELETEALL)]
    for feature in json.loads((folder / "findings.geojson").read_bytes())["features"]:
        found = feature["properties"]
        position = point(found["longitude"], found["latitude"])
        same = {name: value for name, value in found.items() if hasattr(Finding, name) and value is not None}
        same |= {name: [int(number) for number in found.get(name, "").split()] for name in ("passes", "absent_in")}
        findings.append(Finding(position=position, area=found["area_m2"], **same))
        outline = [point(*corner) for corner in feature["geometry"]["coordinates"][0]]
        markers += _markers(found["rank"], position, outline, header)
    return {
        "mask": to_image(np.where(mask == FOUND, 255, 0).astype(np.uint8), header),
        "orthophoto": to_image(orthophoto, header),
        "grid": _grid(mask, cell, header),
        "markers": MarkerArray(markers=markers),
        "findings": FindingArray(header=header, findings=findings),
    }


def _grid(mask: Any, cell: float, header: Header) -> OccupancyGrid:
    rows, columns = mask.shape
    corner = Pose(position=Point(x=-columns * cell / 2, y=-rows * cell / 2))
    info = MapMetaData(map_load_time=header.stamp, resolution=cell, width=columns, height=rows, origin=corner)
    values = np.select([mask == FOUND, mask == CLEAR], [100, 0], -1).astype(np.int8)
    return OccupancyGrid(header=header, info=info, data=array.array("b", values[::-1].tobytes()))  # from the south


def _markers(rank: int, position: Point, outline: list[Point], header: Header) -> list[Marker]:
    common = {"header": header, "id": rank, "color": MAGENTA}
    label = Pose(position=Point(x=position.x, y=max(point.y for point in outline) + 0.8, z=0.5))
    return [
        Marker(ns="outline", type=Marker.LINE_STRIP, points=outline, scale=Vector3(x=0.12), **common),
        Marker(ns="rank", type=Marker.TEXT_VIEW_FACING, text=str(rank), pose=label, scale=Vector3(z=1.2), **common),
    ]
