"""Pages from Jinja templates."""

from pathlib import Path

import jinja2


def write_from_template(path: Path, template: Path, **context: object) -> None:
    """Every value is escaped, so that a file's name stays text. Templates may extend page.html.j2."""
    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # and not sorted: Bokeh's order matters
    page = environment.get_template(template.name).render(context)
    path.write_text(page + "\n", encoding="utf-8", errors="replace")  # a file's name may be no Unicode
