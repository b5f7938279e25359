"""The report's map, in the site's metres. The page finds its layers by their names."""

from typing import Any

import cv2
import numpy as np
from bokeh.models import ColumnDataSource, CustomJS, ScaleBar, TapTool, WheelZoomTool
from bokeh.palettes import Category10_10
from bokeh.plotting import figure

from brdf_mapping.cell_values import FOUND, Coverage
from brdf_mapping.findings import Finding
from brdf_mapping.reflectance.judge import Judgement
from brdf_mapping.site_map import SiteMap
from camo_common.arrays import Array
from camo_common.pictures import data_url

# Pixels along the longer side, and bytes: with the crops and the script they keep the page under 20 MB.
PHOTO_LIMITS, LAYER_LIMITS = (3200, 4_500_000), (2400, 1_000_000)
MOST_PATH_POINTS = 10_000
UNSEEN = 244
COVERAGE_COLOURS = {
    Coverage.FEW_VIEWS: "#56b4e9",
    Coverage.SHADED: "#33337a",
    Coverage.VIEWS_ALIKE: "#f0e442",
    Coverage.VIEWS_AT_ODDS: "#d55e00",
    Coverage.NO_HOT_SPOT: "#999999",
    Coverage.FAINT_SIGN: "#cc79a7",
}


def pass_colour(number: int) -> str:
    return Category10_10[(number - 1) % 10]


def map_plot(site_map: SiteMap, judgement: Judgement, findings: list[Finding]) -> Any:
    grid = site_map.grid
    height, width = np.multiply(grid.shape, grid.cell).tolist()
    aspect = float(np.clip(width / height, 1.1, 1.5))
    half = max(width / aspect, height) / 2
    east, north = grid.west + width / 2, grid.north - height / 2
    zoom = WheelZoomTool(zoom_on_axis=False, maintain_focus=False)
    plot = figure(
        name="map",
        x_range=(east - aspect * half, east + aspect * half),
        y_range=(north - half, north + half),
        width=round(600 * aspect),
        height=600,
        sizing_mode="scale_width",
        tools=["pan", zoom, "zoom_in", "zoom_out", "reset"],
        active_scroll=zoom,
        toolbar_inner=True,
        min_border=0,
        background_fill_color=(UNSEEN,) * 3,
    )
    plot.axis.visible = plot.grid.visible = False
    plot.toolbar.logo = None
    for name, url in _pictures(site_map, judgement).items():
        source = ColumnDataSource({"url": [url]})
        plot.image_url("url", grid.west, grid.north, width, height, source=source, name=name)
    _add_paths(plot, site_map)
    _add_markers(plot, site_map, findings)
    plot.add_layout(ScaleBar(range=plot.x_range, unit="m", location="bottom_left", padding=3, margin=5))
    return plot


def _pictures(site_map: SiteMap, judgement: Judgement) -> dict[str, str]:
    overview, (side, budget) = site_map.rasters.overview, LAYER_LIMITS
    photo = overview("orthophoto", PHOTO_LIMITS[0])
    photo[photo[..., 3] == 0] = UNSEEN
    score, coverage = overview("score", side), overview("coverage", side)
    levels = cv2.convertScaleAbs(np.nan_to_num(score), alpha=255 / (2 * judgement.threshold))
    heat = cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)
    heat[np.isnan(score)] = UNSEEN
    return {
        "orthophoto": data_url(photo[..., 2::-1], ".jpg", PHOTO_LIMITS[1]),
        "score": data_url(heat, ".jpg", budget),
        "unclear": data_url(_tinted(coverage, dict.fromkeys(COVERAGE_COLOURS, "#303030"), 150), ".png", budget),
        "coverage": data_url(_tinted(coverage, COVERAGE_COLOURS, 190), ".png", budget),
        "mask": data_url(_tinted(overview("mask", side), {FOUND: "#ff00ff"}, 130), ".png", budget),
    }


def _tinted(values: Array, colours: dict[Any, str], opacity: int) -> Array:
    palette = np.zeros((256, 4), np.uint8)
    for value, colour in colours.items():
        palette[value] = [*bytes.fromhex(colour[1:])[::-1], opacity]
    return palette[values]


def _add_paths(plot: Any, site_map: SiteMap) -> None:
    scene = site_map.scene
    positions = np.array([pose.position for pose in scene.poses], np.float32)
    numbers, step = np.unique(scene.pass_numbers).tolist(), len(positions) // MOST_PATH_POINTS + 1
    east, north = ([positions[scene.pass_numbers == number][::step, axis] for number in numbers] for axis in (0, 1))
    plot.multi_line(east, north, line_color=list(map(pass_colour, numbers)), line_width=2, name="paths")


def _add_markers(plot: Any, site_map: SiteMap, findings: list[Finding]) -> None:
    east, north = site_map.grid.to_metres(*np.reshape([finding.region.centre for finding in findings], (-1, 2)).T)
    sizes = [max(finding.region.box[2:]) * site_map.grid.cell for finding in findings]
    ranks = [str(finding.rank) for finding in findings]
    source = ColumnDataSource({"x": east, "y": north, "size": sizes, "rank": ranks}, name="places")
    source.selected.js_on_change("indices", CustomJS(code="if (cb_obj.indices.length) choose(cb_obj.indices[0])"))
    ring = {"size": 30, "fill_alpha": 0, "line_width": 2, "line_color": "white", "selection_line_color": "cyan"}
    rings = plot.scatter("x", "y", source=source, **ring)
    rings.nonselection_glyph = None
    style = {"text_color": "white", "text_font_style": "bold", "text_font_size": "15px"}
    plot.text(
        "x", "y", "rank", source=source, x_offset=14, y_offset=-10, name="ranks", **style
    ).nonselection_glyph = None
    plot.add_tools(TapTool(renderers=[rings], visible=False))
