"""Rendering a template. Every value is escaped, and figures are written the same way on every page."""

from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from clamor.trends.reasons import counting, lasting, percent
from clamor.web import charts


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def signed(net: float | None) -> str:
    """Net sentiment as points from −100 to +100."""
    if net is None:
        return "–"
    return f"{round(100 * net):+}".replace("-", "−") if round(100 * net) else "0"


def clip(text: str, letters: int = 60) -> str:
    """Users' text at a bounded length, which is what bounds a page's size."""
    return text if len(text) <= letters else text[: letters - 1].rstrip() + "…"


def day(time: datetime, zone: str, *, clock: bool = False) -> str:
    local = time.astimezone(ZoneInfo(zone))
    return f"{local.day} {local:%b %Y}" + (f", {local:%H:%M}" if clock else "")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("clamor.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {each.__name__: each for each in (clip, counting, day, lasting, percent, signed)}
    templates.filters["number"] = "{:,}".format
    templates.globals["geometry"] = charts
    return templates
