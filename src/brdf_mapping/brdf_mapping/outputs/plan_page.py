"""plan.html: the day's sun in the sky, with the passes flown and those to fly."""

from pathlib import Path
from typing import Any

import numpy as np
from bokeh.plotting import figure

from brdf_mapping.outputs.plots import FINDING_COLOUR, write_with_plots
from brdf_mapping.plan import Plan
from camo_common.arrays import Array
from camo_common.files import staged
from camo_common.sun import zenith_and_azimuth

GREY, SUN, FLOWN = "#8c959f", "#e8a317", "#1f77b4"


def write_plan(out: Path, plan: Plan) -> Path:
    with staged(out) as stage:
        write_with_plots(stage / "plan.html", "plan.html.j2", {"sky": _sky(plan)}, lines=plan.lines)
    return out / "plan.html"


def _sky(plan: Plan) -> Any:
    """As on a map: north is up, the zenith in the middle, and the horizon at the rim."""
    span = (-104, 104)
    plot = figure(x_range=span, y_range=span, sizing_mode="scale_width", tools="", toolbar_location=None, min_border=0)
    plot.axis.visible = plot.grid.visible = False
    plot.outline_line_color = None
    plot.ellipse(0, 0, [180, 120, 60], [180, 120, 60], fill_color=None, line_color="#d0d7de")
    _write(plot, [0, 96, 0, -96, 0, 0], [96, 0, -96, 0, 56, 26], ["N", "E", "S", "W", "30°", "60°"], GREY)

    plot.line(*_in_sky(plan.suns), color=SUN, line_width=3, legend_label="The sun that day")
    hours = [index for index, moment in enumerate(plan.times) if not moment.minute and plan.suns[index, 2] > 0]
    plot.scatter(*_in_sky(plan.suns[hours]), color=SUN, size=6)
    _write(plot, *_in_sky(plan.suns[hours]), [str(plan.times[index].hour) for index in hours], GREY, y_offset=14)
    planned = {f"{plan.times[index]:%H:%M}": plan.suns[index] for index in plan.chosen}
    flown = {f"Pass {number}": sun for number, sun in plan.flown.items()}
    for label, suns, colour in (("Flown", flown, FLOWN), ("To fly", planned, FINDING_COLOUR)):
        if suns:
            places = _in_sky(np.array(list(suns.values())))
            plot.scatter(*places, color=colour, size=14, legend_label=label, name=label)
            _write(plot, *places, list(suns), colour, y_offset=-18, text_font_style="bold")
    plot.legend.update(border_line_alpha=0, location="top_left", padding=0)
    return plot


def _in_sky(suns: Array) -> tuple[Array, Array]:
    zenith, azimuth = zenith_and_azimuth(suns)
    radius = np.where(zenith <= 90, zenith, np.nan)
    return radius * np.sin(np.radians(azimuth)), radius * np.cos(np.radians(azimuth))


def _write(plot: Any, x: Any, y: Any, words: list[str], colour: str, **style: object) -> None:
    plot.text(
        x, y, words, text_color=colour, text_align="center", text_baseline="middle", text_font_size="13px", **style
    )
