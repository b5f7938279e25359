"""report.html: one page that needs no network."""

import base64
from collections import Counter
from pathlib import Path

import cv2
import jinja2
import numpy as np

from brdf_mapping.outputs.findings import Finding
from brdf_mapping.scene import Scene
from brdf_mapping.site_map import SiteMap
from camo_common.arrays import Bgr
from camo_common.overlay import draw_overlay
from camo_common.pictures import encode_picture, fitted, resized
from camo_common.regions import Region, paint_regions

MAP_SIDE = 2400
CROP_SIDE = 96
MOST_LISTED = 100
UNSEEN = (244, 244, 244)


def write_report(path: Path, site_map: SiteMap, findings: list[Finding], summary: str, notes: list[str]) -> None:
    verdict, seen = site_map.verdict, site_map.seen
    photo = np.where(seen[..., None], site_map.orthophoto[..., :3], np.array(UNSEEN, np.uint8))
    marked = draw_overlay(photo, paint_regions(verdict.findings, seen.shape))
    top = max([verdict.score_of(region) for region in verdict.findings], default=0.0) or 7.0
    heat = cv2.applyColorMap(
        cv2.convertScaleAbs(np.nan_to_num(verdict.score), alpha=255 / min(top, 7)), cv2.COLORMAP_INFERNO
    )
    heat[~verdict.judged] = np.where(seen[~verdict.judged, None], 150, UNSEEN)
    rows, columns = seen.shape
    listed = [
        vars(finding)
        | {"x": region.centre[0] / columns, "y": region.top / rows, "crop": _data_url(_crop(photo, region))}
        for finding, region in zip(findings[:MOST_LISTED], verdict.findings, strict=False)
    ]
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = environment.get_template("report.html.j2").render(
        summary=summary,
        notes=notes,
        layers={"Findings": _data_url(marked), "Orthophoto": _data_url(photo), "Score": _data_url(heat)},
        metres=(columns * site_map.grid.cell, rows * site_map.grid.cell),
        cell=site_map.grid.cell,
        findings=listed,
        unlisted=len(findings) - len(listed),
        passes=_passes(site_map.scene),
    )
    path.write_text(page, encoding="utf-8")


def _crop(photo: Bgr, region: Region) -> Bgr:
    side = 2 * max(region.box[2:]) + 8
    return resized(cv2.getRectSubPix(photo, (side, side), region.centre), CROP_SIDE, CROP_SIDE)


def _data_url(picture: Bgr) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode_picture(fitted(picture, MAP_SIDE), ".jpg", 88)).decode()


def _passes(scene: Scene) -> list[dict[str, object]]:
    numbers = np.array([pose.frame.pass_number for pose in scene.poses])
    rows: list[dict[str, object]] = []
    for number, frames in Counter(frame.pass_number for frame in scene.frames).items():
        own = numbers == number
        rows.append({"number": number, "frames": frames, "registered": int(own.sum())})
        if own.any():
            start = np.datetime_as_string(np.datetime64(int(scene.times_ns[own].min()), "ns"), "m").replace("T", " ")
            rows[-1] |= {"start": start, "sun": f"{np.degrees(np.arcsin(scene.suns[own, 2].mean())):.0f}°"}
    return rows
