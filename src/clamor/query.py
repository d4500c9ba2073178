"""Boolean search over texts, blind to case and accents: `tesla AND (battery OR "self driving") NOT nikola*`."""

import re
from dataclasses import dataclass
from typing import NoReturn

import polars as pl

from clamor.posts import InputError
from clamor.words import fold, readable, unjoin

LENGTH_LIMIT = 10_000
NESTING_LIMIT = 50

_TOKEN = re.compile(r'"[^"]*"\*?|["()]|-(?=[^\s)-])|[^\s"()]+')
_OPERATORS = ("AND", "OR", "NOT")
# A word, or one symbol such as an emoji. In a query, a sign or a star belongs to its word.
_PIECE = r"[#@$]?[\p{L}\p{N}]+(?:\+\+?\B)?\*?|[\p{So}\p{Sc}]"
_EDGE, _GAP = r"[^\p{L}\p{N}]", r"[^\p{L}\p{N}\x00]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"


def matches(query: str, texts: pl.Series) -> pl.Series:
    """Whether each text fits the query. Words side by side must all occur; `NOT` binds first, then `AND`, then `OR`."""
    condition = _Parser.of(query).parse()
    text = readable(pl.col("text")).str.normalize("NFKC")
    # After the text come its hashtags as words, so that `never again` finds #NeverAgain.
    tags = unjoin(text.str.extract_all(r"#\w+").list.join("\0"))
    searched = texts.cast(pl.String).to_frame("text").select(fold(text + "\0" + tags + "\0"))
    try:
        return searched.select(condition.fill_null(False).alias(texts.name)).to_series()
    except pl.exceptions.ComputeError as error:
        raise InputError("--query: a phrase is too long to search for. Shorten it.") from error


@dataclass
class _Parser:
    """Recursive descent. `tokens` is what is left to read, last first."""

    query: str
    tokens: list[str]

    @classmethod
    def of(cls, query: str) -> "_Parser":
        if len(query) > LENGTH_LIMIT:
            raise InputError(f"--query: more than {LENGTH_LIMIT:,} characters, which is the limit.")
        return cls(query, _TOKEN.findall(re.sub("[“”«»]", '"', query))[::-1])

    def parse(self) -> pl.Expr:
        condition = self._any(0)
        if self.tokens:
            self._fail("a ) has no ( before it")
        return condition

    def _any(self, depth: int) -> pl.Expr:
        options = [self._all(depth)]
        while self._take("OR"):
            options.append(self._all(depth))
        return pl.any_horizontal(options)

    def _all(self, depth: int) -> pl.Expr:
        needs = [self._one(depth)]
        while self.tokens and self.tokens[-1] not in ("OR", ")"):
            self._take("AND")
            if self.tokens[-1:] in (["or"], ["and"], ["not"]):
                word = self.tokens[-1]
                self._fail(f'write {word.upper()} for the operator, or "{word}" in quotes for the word')
            needs.append(self._one(depth))
        return pl.all_horizontal(needs)

    def _one(self, depth: int) -> pl.Expr:
        if depth > NESTING_LIMIT:
            self._fail(f"more than {NESTING_LIMIT} levels of nesting, which is the limit")
        if self._take("NOT") or self._take("-"):
            return ~self._one(depth + 1)
        if self._take("("):
            inner = self._any(depth + 1)
            if not self._take(")"):
                self._fail("a ( is never closed")
            return inner
        if not self.tokens:
            self._fail("a word is missing at the end")
        token = self.tokens.pop()
        if token in (*_OPERATORS, ")"):
            self._fail(f"a word is missing before {token}")
        if token == '"':
            self._fail("a quote is never closed")
        return pl.col("text").str.contains(self._pattern(token))

    def _pattern(self, term: str) -> str:
        """A term's words in a row, with any spaces or punctuation between them."""
        if re.search(r"(?<!\w)\*|\*\w", term.replace('"', "")):
            self._fail(f"a * can only end a word, as in batter*, and {term} has it elsewhere")
        bare = fold(pl.lit(term).str.normalize("NFKC")).str.replace_all('"', "", literal=True)
        pieces = pl.select(bare.str.extract_all(_PIECE)).to_series()[0]
        if pieces.is_empty():
            self._fail(f"{term} has no word to search for")
        escaped = pieces.str.escape_regex().str.replace(r"\*", r"[\p{L}\p{N}]*", literal=True)
        is_word = pieces.str.contains(r"[\p{L}\p{N}]") & ~pieces.str.contains(_UNSPACED)
        pattern = f"(?:^|{_EDGE})" if is_word[0] else ""
        for place, piece in enumerate(escaped):
            if place:
                pattern += _GAP + ("+" if is_word[place - 1] and is_word[place] else "*")
            pattern += piece
        return pattern + (_EDGE if is_word[-1] else "")

    def _take(self, token: str) -> bool:
        found = self.tokens[-1:] == [token]
        if found:
            self.tokens.pop()
        return found

    def _fail(self, cause: str) -> NoReturn:
        raise InputError(f'--query {self.query[:200]}: {cause}. An example: acme AND (refund OR "late order") NOT job*')
