"""Names for groups of voices: the one or two phrases that the group uses and the others do not."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from clamor.arrays import Ints
from clamor.terms import is_content, names_brand, stem
from clamor.voices import Voices
from clamor.words import fold, unjoin

LONGEST_PHRASE = 4  # words
LONGEST_NAME = 44  # letters, up to which a second phrase is added
CANDIDATES = 14
# Stop words that may open a phrase, since "not working" and "working" are different subjects.
NEGATIONS = ["no", "not", "never", "can't", "won't", "doesn't", "sin", "nunca"]
# Stop words that may stand inside one: "on hold for hours", "tarjeta de crédito".
JOINTS = ["a", "al", "and", "at", "de", "del", "el", "en", "for", "from", "in", "la", "las", "los", "mi", "my", "of"]
JOINTS += ["on", "por", "the", "to", "un", "una", "with", "con", "y", "puedo", *NEGATIONS]


def name_groups(voices: Voices, brand: str, sample: Ints, groups: Ints, size: int) -> list[str]:
    """A distinct name for each of `size` groups, from the `sample` of voices, which are in these `groups`."""
    phrases = _phrases(_tokens(voices, brand, sample, groups))
    ranked = dict(phrases.group_by("group", maintain_order=True).agg(pl.struct("text", "stems", "score")).iter_rows())
    examples = dict(zip(groups[::-1].tolist(), sample[::-1].tolist(), strict=True))
    names: dict[str, str] = {}
    for group in range(size):
        options = _names_from(ranked[group]) if group in ranked else [_wordless_name(voices, examples[group])]
        name = next((option for option in options if option.lower() not in names), None)
        name = name or f"{options[0]} ({group + 1})"
        names[name.lower()] = name
    return list(names.values())


def _tokens(voices: Voices, brand: str, sample: Ints, groups: Ints) -> pl.DataFrame:
    """The sample's words in order, each in its best spelling, with its stem and how much it tells."""
    words = voices.words.take(sample)
    form, word, folded = pl.col("form"), pl.col("word"), pl.col("folded")
    name = re.sub(r"[\W_]", "", pl.select(fold(pl.lit(brand))).item())
    has_name = names_brand(folded, brand) | (folded.str.contains(name, literal=True) & (len(name) > 3))
    # Headlines capitalise and the hurried drop accents, so lower case and accents win unless they are rare.
    votes = pl.col("uses") * (1 + 3 * (word == word.str.to_lowercase()) + 3 * word.str.contains(r"[^\x00-\x7f]"))
    rarity = pl.DataFrame(
        {"stem": voices.terms.names, "weight": np.log1p(len(voices) / (2 + voices.terms.frequency()))}
    )
    forms = (
        pl.LazyFrame({"form": words.forms, "uses": np.bincount(words.ids, minlength=len(words.forms))})
        .with_row_index("number")
        .with_columns(tag=form.str.starts_with("#"))
        .with_columns(word=pl.when("tag").then(unjoin(form)).otherwise(form).str.split(" "))
        .explode("word", empty_as_null=False)
        .with_columns(folded=fold(word), opens_tag=pl.col("tag") & pl.col("number").is_first_distinct())
        .with_columns(
            word.sort_by(votes, word).last().over("folded"),
            stem=stem(folded),
            content=is_content(folded) & ~has_name & (folded.str.len_chars() <= 24),
            number_like=folded.str.contains(r"^\$?\d|^.$"),
            joint=folded.is_in(JOINTS),
            negation=folded.is_in(NEGATIONS),
        )
        .join(rarity.lazy(), on="stem", how="left", maintain_order="left")
        .with_columns(weight=pl.col("weight").fill_null(0) * pl.col("content") * (1 - 0.7 * pl.col("number_like")))
        .drop("form", "uses", "folded", "tag")
    )
    texts = words.text_of_word
    uses = pl.LazyFrame({"number": words.ids.astype(np.uint32), "voice": texts, "group": groups[texts]})
    return uses.join(forms, on="number", maintain_order="left_right").collect()


def _phrases(tokens: pl.DataFrame) -> pl.DataFrame:
    """Each group's best phrases, best first. Rare words count for more, and so does a phrase that more voices use."""
    content, figure = tokens["content"].to_numpy(), tokens["number_like"].to_numpy()
    voice, group, weight = (tokens[name].to_numpy() for name in ("voice", "group", "weight"))
    stems = tokens["stem"].rank("dense").to_numpy().astype(np.uint64)
    follows = np.append(np.diff(voice) == 0, False)[: len(voice)]
    follows[:-1] &= ((tokens["content"] | tokens["joint"]) & ~tokens["opens_tag"]).to_numpy()[1:]
    starts = np.flatnonzero(content | tokens["negation"].to_numpy())
    key, telling, said = np.zeros(len(starts), np.uint64), np.zeros(len(starts)), np.zeros(len(starts), int)
    found = []
    for length in range(1, LONGEST_PHRASE + 1):
        last = starts + length - 1
        key, telling = key * np.uint64(1_000_003) + stems[last], telling + weight[last]
        said = said + (content[last] & ~figure[last])
        phrase = {"group": group[starts], "key": key, "voice": voice[starts], "start": starts, "length": length}
        worth = telling / np.maximum(said, 1) ** 0.4
        found.append(pl.DataFrame(phrase | {"worth": worth}).filter(content[last] & (said > 0)))
        starts, key, telling, said = (part[follows[last]] for part in (starts, key, telling, said))
    support = pl.col("voice").n_unique()
    best = (
        pl.concat(found)
        .group_by("group", "key")
        .agg(
            pl.col("start").sort().head(7),
            pl.col("length").first(),
            score=pl.col("worth").max() * (support - 0.8) ** 0.6,
        )
        .sort("group", -pl.col("score"), pl.col("start").list.first())
        .group_by("group", maintain_order=True)
        .head(CANDIDATES)
        .with_row_index("rank")
    )
    places = pl.int_ranges("start", pl.col("start") + pl.col("length"))
    spelled = (
        best.explode("start", empty_as_null=False).with_columns(place=places).explode("place", empty_as_null=False)
    )
    spelled = spelled.hstack(tokens.select("word", "stem", "content")[spelled["place"]])
    return (
        spelled.group_by("rank", "start", "group", "score", maintain_order=True)
        .agg(text=pl.col("word").str.join(" "), stems=pl.col("stem").filter("content"))
        .sort("rank", -pl.len().over("rank", "text").cast(pl.Int64), "text")
        .unique("rank", keep="first", maintain_order=True)
    )


def _names_from(phrases: list[dict[str, Any]]) -> list[str]:
    """The group's name, then longer ones for when another group has it already."""
    chosen: list[dict[str, Any]] = []
    for phrase in phrases:
        if not _repeats([*phrase["stems"], *(stem for other in chosen for stem in other["stems"])]):
            chosen.append(phrase)
    first, *rest = chosen or phrases[:1]
    opening = first["text"] if first["text"][1:2].isupper() else first["text"][0].upper() + first["text"][1:]
    longer = [f"{opening}, {other['text']}" for other in rest]
    second_helps = rest and len(first["stems"]) < 3 and rest[0]["score"] >= 0.4 * first["score"]
    return [*longer, opening] if second_helps and len(longer[0]) <= LONGEST_NAME else [opening, *longer]


def _repeats(stems: Iterable[str]) -> bool:
    """Whether two stems are forms of one word: `cancel` and `cancell`, `musk` and `elonmus`, `batter` and `bateri`."""
    skeletons = sorted(re.sub(r"(.)\1", r"\1", stem) for stem in stems)
    return any(a[:5] == b[:5] or (len(a) > 3 and b.startswith(a)) for a, b in pairwise(skeletons))


def _wordless_name(voices: Voices, voice: int) -> str:
    """For posts that are only links, handles, emoji or stop words."""
    words = voices.words.take(np.array([voice]))
    said = (
        words.forms.gather(words.ids)
        .to_frame("form")
        .filter(pl.col("form").str.contains(r"^\p{Extended_Pictographic}"))
    )
    return "".join(said["form"].unique(maintain_order=True).head(3)) or "Links, mentions and short replies"
