"""A brand's distinct texts. Copies and reposts are one voice, read once and given one answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from clamor.arrays import Floats, Ints, numbered
from clamor.encode.model import Encoded, load_model
from clamor.language import stop_words_by_language
from clamor.terms import Terms, find_naming, find_terms
from clamor.words import Words, fold, plain, split_words


@dataclass(frozen=True)
class Voices:
    """Post `i` is voice `of_post[i]`. Voices are in alphabetical order, and the other fields have a row for each."""

    brand: str
    of_post: Ints
    first_post: Ints
    words: Words
    terms: Terms
    encoded: Encoded

    def __len__(self) -> int:
        return len(self.words)

    def of_first(self, posts: int) -> "Voices":
        kept, first_post, of_post = np.unique(self.of_post[:posts], return_index=True, return_inverse=True)
        terms = replace(self.terms, present=self.terms.present[kept])
        return Voices(self.brand, of_post, first_post, self.words.take(kept), terms, self.encoded.take(kept))

    @cached_property
    def naming(self) -> csr_array:
        return find_naming(self.words, self.brand)

    @cached_property
    def language(self) -> Ints:
        """A number for the language whose stop words a voice has most of, or -1 if that settles nothing."""
        forms, texts = pl.select(fold(pl.lit(self.words.forms))).to_series(), self.words.text_of_word
        lists = (forms.is_in(stops).to_numpy()[self.words.ids] for stops in stop_words_by_language().values())
        hits = np.array([np.bincount(texts[is_stop], minlength=len(self)) for is_stop in lists])
        return np.where((hits == hits.max(0)).sum(0) == 1, hits.argmax(0), -1)


def language_votes(language: Ints, groups: Ints, size: int) -> Floats:
    """A row for each of `size` groups, with its number of voices in each language. Unknown ones do not vote."""
    votes = np.zeros((size, language.max() + 2))
    np.add.at(votes, (groups, language), language >= 0)
    return votes


def wording(text: pl.Expr) -> pl.Expr:
    """What copies of a text share. Links are cut to their site, since networks shorten them anew for each copy."""
    return (
        plain(text)
        .str.replace_all(r"(?i:https?://(?:www\.)?([^\s/]*)|(pic\.twitter\.com)/)\S*", "https://$1$2")
        .str.replace_all(r"\s{2,}|[^\S ]", " ")
        .str.strip_chars()
    )


def hear(wordings: pl.Series, brand: str, advance: Callable[[float], None]) -> Voices:
    """Read each distinct wording. `advance` is told each share of the work as it is done."""
    of_post = numbered(wordings)
    first_post = np.unique(of_post, return_index=True)[1]
    words = split_words(wordings.gather(first_post))
    encoded = load_model().encode(words, lambda texts: advance(texts / len(words)))
    return Voices(brand, of_post, first_post, words, find_terms(words, brand), encoded)
