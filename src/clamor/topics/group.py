"""Voices into topics."""

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from clamor.arrays import Ints
from clamor.brand import Brand
from clamor.topics.space import Space, space_of


def _sim(a: Space, b: Space):
    return 0.5 * a.meaning @ b.meaning.T + 0.5 * (a.words @ b.words.T).toarray()


def group_posts(brand: Brand) -> pl.Series:
    space = space_of(brand.voices)
    rows = np.random.default_rng(0).permutation(len(space))[:3000]
    part = space.take(rows)
    groups = np.zeros(len(space), int)
    if len(rows) > 1:
        found = fcluster(linkage(squareform(2 - _sim(part, part), checks=False), "average"), 2 - 0.12, "distance") - 1
        if len(rows) < len(space):
            groups = _sim(space, part.means(found)).argmax(1)
        groups[rows] = found
    return brand.labels["topic"].fill_null("\x1f" + pl.Series(groups[brand.voices.of_post]).cast(pl.String))
