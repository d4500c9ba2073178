"""Topics rolled up into themes, by meaning alone, so that both languages share them."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from clamor.arrays import Floats, Ints, unit

FEWEST, MOST = 10, 25
TOPICS_PER_THEME = 6
ROUNDS = 8
SEED_TOPICS = 1500  # the largest topics shape the themes; Ward's method is quadratic in their number


def group_topics(centres: Floats, sizes: Ints) -> tuple[Ints, Floats]:
    """Each topic's theme, and each theme's centre. Ward's method gives a start, and K-means weighs in the sizes."""
    directions = unit(centres)
    count = int(np.clip(len(sizes) // TOPICS_PER_THEME, FEWEST, MOST))
    if len(sizes) <= count:
        return np.arange(len(sizes)), directions
    largest = np.argsort(-sizes, kind="stable")[:SEED_TOPICS]
    themes = np.full(len(sizes), -1)
    themes[largest] = fcluster(linkage(directions[largest], "ward"), count, "maxclust") - 1
    for _ in range(ROUNDS):
        held = (themes == np.unique(themes[themes >= 0])[:, None]) * np.sqrt(sizes, dtype=np.float32)
        middles = unit(held @ directions)
        themes = (directions @ middles.T).argmax(1)
    used, themes = np.unique(themes, return_inverse=True)
    return themes, middles[used]
