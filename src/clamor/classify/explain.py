"""The words that drove a post's sentiment, found by leaving each out in turn."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clamor.brand import Brand
from clamor.classify.learn import learn
from clamor.classify.questions import prior_of

MOST_WORDS = 80  # that are tried, from the start of a long post
MOST_MARKED = 5
FAINTEST = 0.4  # of the strongest word's pull
NO_PULL = 0.1  # logits


@dataclass(frozen=True)
class Piece:
    """A stretch of a text. `pull` is the side that it draws the text to, if it is one of the telling words."""

    text: str
    pull: str | None


def explain(text: str, brand_of: Callable[[list[str]], Brand]) -> list[Piece]:
    """The text in pieces. `brand_of` gives a brand that begins with some texts, in order, and has the user's labels."""
    words = [word for word in re.finditer(r"\S+", text) if not word[0].startswith(("@", "http"))][:MOST_WORDS]
    read = text[: words[-1].end()] if len(words) == MOST_WORDS else text
    brand = brand_of([read, *(read[: word.start()] + read[word.end() :] or "." for word in words)])
    likely = np.log(learn(brand, "sentiment", prior_of(brand, "sentiment"))[: len(words) + 1] + 1e-9)
    lean = likely[:, -1] - likely[:, 0]
    pulls = lean[0] - lean[1:]
    strength = np.abs(pulls)
    strongest = np.argsort(-strength)[:MOST_MARKED]
    pieces, end = [], 0
    for place in sorted(strongest[strength[strongest] >= max(FAINTEST * strength.max(initial=0), NO_PULL)]):
        word = words[place]
        pieces += [
            Piece(text[end : word.start()], None),
            Piece(word[0], "positive" if pulls[place] > 0 else "negative"),
        ]
        end = word.end()
    return [piece for piece in [*pieces, Piece(text[end:], None)] if piece.text]
