"""Bokeh's plots in a page that needs no network."""

from pathlib import Path
from typing import Any

from bokeh.embed import json_item
from bokeh.resources import Resources

from camo_common.templates import write_from_template

FINDING_COLOUR, GROUND_COLOUR = "#d400d4", "#3d8b37"


def write_with_plots(path: Path, template: str, plots: dict[str, Any], **context: object) -> None:
    """Each plot goes into the element whose id is its key."""
    script = Resources(mode="inline", components=["bokeh"], log_level="error").render_js()
    items = {element: json_item(plot) for element, plot in plots.items()}
    write_from_template(path, Path(__file__).with_name(template), plots=items, plot_script=script, **context)
