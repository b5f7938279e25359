"""report.html: one page that needs no network."""

from collections import Counter
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource
from bokeh.plotting import figure
from numpy.polynomial import Chebyshev

from brdf_mapping.cell_values import Coverage
from brdf_mapping.findings import Finding
from brdf_mapping.outputs.close_ups import CloseUp, close_ups
from brdf_mapping.outputs.map_plot import COVERAGE_COLOURS, map_plot, pass_colour
from brdf_mapping.outputs.plots import FINDING_COLOUR, GROUND_COLOUR, write_with_plots
from brdf_mapping.reflectance.judge import Judgement
from brdf_mapping.scene import Scene
from brdf_mapping.site_map import SiteMap
from camo_common.pictures import data_url

MOST_LISTED, MOST_CROPS, MOST_NOTES = 100, 600, 50
CROP_BYTES = 6000
CURVES = {"finding": ("This finding", FINDING_COLOUR), "ground": ("The ground beside it", GROUND_COLOUR)}
FORMS = {
    "extended": "It is long or goes on, as a road, a ditch or water does.",
    "high": "It is high above the ground, as a roof is.",
}
REASONS = {
    Coverage.FEW_VIEWS: ("Too few views", "Fly beyond this ground, or with more overlap."),
    Coverage.SHADED: ("In shadow, hidden or overexposed", "Add a pass under another sun."),
    Coverage.VIEWS_ALIKE: ("Seen from too similar angles", "Add a pass, or lines on its other side."),
    Coverage.VIEWS_AT_ODDS: (
        "Too uneven for so small a thing",
        "Shrubs, trees, crops or things that moved: look on foot.",
    ),
    Coverage.NO_HOT_SPOT: (
        "No hot spot to compare with",
        "Cloud, shade, road, roof or water: fly in sunshine, or look.",
    ),
    Coverage.FAINT_SIGN: ("A faint sign, or a finding's rim", "Too weak to list: see the score, or look on foot."),
}


def write_report(
    path: Path,
    site_map: SiteMap,
    judgement: Judgement,
    findings: list[Finding],
    summary: str,
    notes: list[str],
    executor: Executor,
) -> None:
    passes = _passes(site_map.scene)
    listed = findings[: min(MOST_LISTED, MOST_CROPS // len(passes))]
    areas = site_map.areas()
    write_with_plots(
        path,
        "report.html.j2",
        {"map": map_plot(site_map, judgement, listed), **({"curve": _curve_plot()} if listed else {})},
        summary=summary,
        clear_area=judgement.clear_area,
        notes=notes[:MOST_NOTES],
        cell=site_map.grid.cell,
        findings=listed,
        details=list(map(_details, listed, close_ups(site_map, [finding.region for finding in listed], executor))),
        unlisted=len(findings) - len(listed),
        gaps=[(COVERAGE_COLOURS[kind], areas[kind], *words) for kind, words in REASONS.items() if areas[kind] >= 0.5],
        passes=passes,
    )


def _curve_plot() -> Any:
    """The page fills in the chosen finding's data."""
    plot = figure(
        height=250,
        sizing_mode="stretch_width",
        tools="",
        toolbar_location=None,
        x_axis_label="Degrees between sun and camera",
        y_axis_label="Relative brightness",
    )
    for name, (label, colour) in CURVES.items():
        dots, line = (ColumnDataSource({"x": [], "y": []}, name=f"{name} {part}") for part in ("dots", "line"))
        plot.scatter("x", "y", source=dots, color=colour, size=5, alpha=0.6, legend_label=label)
        plot.line("x", "y", source=line, color=colour, line_width=2, legend_label=label)
    plot.legend.update(orientation="horizontal", border_line_alpha=0, padding=0, margin=2)
    plot.add_layout(plot.legend[0], "above")
    return plot


def _details(finding: Finding, close_up: CloseUp) -> dict[str, object]:
    crops = [
        {
            "url": data_url(crop, ".jpg", CROP_BYTES),
            "caption": f"Pass {pose.frame.pass_number}",
            "frame": pose.frame.shot.name or f"frame {pose.frame.number}",
        }
        for pose, crop in close_up.crops
    ]
    phases, *shares = np.reshape(close_up.samples, (-1, 3)).T
    curves = {}
    for name, share in zip(CURVES, shares, strict=True):
        can_fit = len(np.unique(phases.round())) > 4
        line = Chebyshev.fit(phases, share, 2).linspace(20) if can_fit else ([], [])
        for part, points in (("dots", np.array([phases, share])), ("line", np.array(line))):
            curves[f"{name} {part}"] = dict(zip("xy", points.round(3).tolist(), strict=True))
    return {"crops": crops, "curves": curves, "remark": _remark(finding)}


def _remark(finding: Finding) -> str:
    sentences = [f"It lies within {finding.error_m:g} m of there, and {finding.views} frames show it."]
    if finding.absent_in:
        sentences.append(f"It was not there in pass {', '.join(map(str, finding.absent_in))}.")
    return " ".join([*sentences, FORMS.get(finding.form, "")]).strip()


def _passes(scene: Scene) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    lit = {one.number: one for one in scene.passes}
    for number, frames in Counter(frame.pass_number for frame in scene.frames).items():
        rows.append({"number": number, "colour": pass_colour(number), "frames": frames, "registered": 0})
        if one := lit.get(number):
            rows[-1] |= {
                "registered": len(one.poses),
                "start": np.datetime_as_string(np.datetime64(int(one.times_ns.min()), "ns"), "m").replace("T", " "),
                "sun": f"{np.degrees(np.arcsin(one.sun[2])):.0f}°",
                "hot_spot": f"{one.illumination.hot_spot:.2f}" if one.can_clear else "none sure",
            }
    return rows
