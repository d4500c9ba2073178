"""The papers' methods by name."""

import polars as pl

from clamor.brand import Method
from clamor.classic.names import METHOD_NAMES
from clamor.posts import InputError


def method_named(name: str, labelled: pl.DataFrame) -> Method:
    """The stages of a method that the labels allow. `labelled` is every brand's labelled posts."""
    raise InputError(f"There is no method called {name!r}. Choose from: {', '.join(METHOD_NAMES)}.")
