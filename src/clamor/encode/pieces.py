"""Words as the model reads them: pieces from its vocabulary, each with the shape of its word.

Pieces are lower case and carry no mark for the start of a word, so `#teslastockcrash` is read with the same three
pieces as `Tesla stock crash`. What that leaves out (capitals, being a hashtag, starting a word) is the shape.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
from tokenizers import Tokenizer, models, pre_tokenizers

from clamor.arrays import Ints, offsets_of, spans
from clamor.words import LINK, MENTION, Words, fold, unjoin

UNKNOWN, LINK_PIECE, MENTION_PIECE = "\ufffd", "\ue000", "\ue001"
SHAPES = 8
LONGEST_POST = 128  # pieces; 99.9% of tweets are shorter, and a longer post is judged by its opening
LONGEST_WORD = 48  # letters


@dataclass(frozen=True)
class Pieces:
    """Text `i` is the `lengths[i]` entries of `ids` and `shapes` from `starts[i]` on."""

    ids: Ints
    shapes: Ints
    starts: Ints
    lengths: Ints

    def batch(self, texts: Ints) -> tuple[Ints, Ints]:
        """Ids and shapes, a row a text, for texts of one length."""
        places = self.starts[texts, None] + np.arange(self.lengths[texts[0]])
        return self.ids[places], self.shapes[places]


def tokenizer_of(vocabulary: pl.DataFrame) -> Tokenizer:
    """A unigram tokenizer over the `piece` and `score` columns. The first piece is `UNKNOWN`."""
    tokenizer = Tokenizer(models.Unigram(vocabulary.select("piece", "score").rows(), 0, False))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return tokenizer


def spelling(form: pl.Expr) -> pl.Expr:
    """What the tokenizer is given for a word."""
    return (
        pl.when(form.str.contains(f"^{LINK}"))
        .then(pl.lit(LINK_PIECE))
        .when(form.str.contains(f"^{MENTION}"))
        .then(pl.lit(MENTION_PIECE))
        .otherwise(fold(unjoin(form.str.head(LONGEST_WORD))).str.replace_all(r"\d{5,}", "00000"))
    )


def split_pieces(words: Words, tokenizer: Tokenizer) -> Pieces:
    """Cut each distinct spelling once, then lay the pieces out text by text."""
    form = pl.col("form")
    shape = (
        pl.when(form.str.contains(r"^#\w"))
        .then(3)
        .when(form.str.contains(r"^\p{Lu}{2,}$"))
        .then(2)
        .when(form.str.contains(r"^\p{Lu}"))
        .then(1)
        .otherwise(0)
    )
    forms = words.forms.to_frame("form").select(spelling=spelling(form), shape=shape)
    spellings = forms["spelling"].unique().sort()
    cut = [encoding.ids for encoding in tokenizer.encode_batch_fast(spellings.to_list(), add_special_tokens=False)]
    cut_ids = np.fromiter(chain.from_iterable(cut), np.int32)
    cut_offsets = offsets_of(np.fromiter(map(len, cut), np.int32))

    spelled = spellings.search_sorted(forms["spelling"]).to_numpy()[words.ids]
    counts = np.diff(cut_offsets).astype(np.int32)[spelled]
    word_offsets = offsets_of(counts)
    shapes = np.repeat(forms["shape"].cast(pl.UInt8).to_numpy()[words.ids], counts)
    shapes[word_offsets[:-1][counts > 0]] += SHAPES // 2
    text_offsets = word_offsets[words.offsets]
    lengths = np.minimum(np.diff(text_offsets), LONGEST_POST)
    return Pieces(cut_ids[spans(cut_offsets[spelled], counts)], shapes, text_offsets[:-1], lengths)
