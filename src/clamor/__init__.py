"""Clamor: what people say about a brand, and what needs attention now.

Every command has a twin here that takes paths or Polars and pandas frames.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clamor.analysis import Analysis
    from clamor.app.server import serve
    from clamor.comparison import Comparison, compare
    from clamor.evaluation import evaluate
    from clamor.monitor import Added, add, init, purge, report, watch
    from clamor.one_shot import analyze
    from clamor.posts import InputError
    from clamor.suggestion import suggest
    from clamor.web.notebook import Chart
    from clamor.workspace.watch import Event

__all__ = [
    "Added",
    "Analysis",
    "Chart",
    "Comparison",
    "Event",
    "InputError",
    "add",
    "analyze",
    "compare",
    "evaluate",
    "init",
    "purge",
    "report",
    "serve",
    "suggest",
    "watch",
]

_MODULES = {
    "Added": "monitor",
    "Analysis": "analysis",
    "Chart": "web.notebook",
    "Comparison": "comparison",
    "Event": "workspace.watch",
    "InputError": "posts",
    "add": "monitor",
    "analyze": "one_shot",
    "compare": "comparison",
    "evaluate": "evaluation",
    "init": "monitor",
    "purge": "monitor",
    "report": "monitor",
    "serve": "app.server",
    "suggest": "suggestion",
    "watch": "monitor",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `clamor --help` loads none of the engine."""
    if name not in _MODULES:
        raise AttributeError(f"module 'clamor' has no attribute {name!r}")
    return getattr(import_module(f"clamor.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
