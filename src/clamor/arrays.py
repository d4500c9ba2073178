"""Array types, and the few operations on ragged and grouped arrays that the stages share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def offsets_of(lengths: Ints) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def members(groups: Ints) -> list[Ints]:
    """The positions that hold each distinct value of `groups`, by rising value."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else []


def equal_length_batches(rows: Ints, lengths: Ints, size_at: Callable[[int], int]) -> list[Ints]:
    """Batches in which every text has the same length, so that a network needs no padding and no masks."""
    groups = [rows[group] for group in members(lengths[rows])]
    return [batch for group in groups for batch in np.array_split(group, -(-len(group) // size_at(lengths[group[0]])))]


def unit(rows: Floats) -> Floats:
    """Rows scaled to length one. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    scaled: Floats = rows / np.maximum(lengths, 1e-9)[:, None]
    return scaled
