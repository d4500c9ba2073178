"""The values of a JSON text, one at a time, so that a broken one costs only itself."""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from clamor.cells import value_as_text

_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
_GAP = re.compile(r"[\s,;\ufeff]*")


def json_values(text: str, start: int, broken: list[tuple[int, str, str]]) -> Iterator[tuple[int, Any]]:
    """Each value with its line, whether they are the items of an array or follow one another as in JSON Lines.

    What cannot be parsed is added to `broken`. Reading goes on at the next line that is indented like that value.
    """
    stopped = yield from _values(text, start, 1 + text.count("\n", 0, start))
    if stopped is None:
        return
    position, line, _ = stopped
    before = text[text.rfind("\n", 0, position) + 1 : position]
    indent = before if before.isspace() else ""
    # In pieces, since each error costs time in proportion to the text before it.
    for piece in re.split(rf"(?<=\n)(?={indent}\{{)" if indent else r"(?<=\n)(?=[^\s}\]])", text[position:]):
        if stopped := (yield from _values(piece, 0, line)):
            broken.append(
                (stopped[1], f"broken JSON ({stopped[2]})", value_as_text(piece[stopped[0] :].rstrip()) or "")
            )
        line += piece.count("\n")


def _values(text: str, position: int, line: int) -> Generator[tuple[int, Any], None, tuple[int, int, str] | None]:
    """Yields values until one is broken, and returns that one's position, line and fault."""
    in_array, counted = False, position
    while (gap := _GAP.match(text, position)) and (position := gap.end()) < len(text):
        if text[position] == "]" or (text[position] == "[" and not in_array):
            in_array, position = text[position] == "[", position + 1
            continue
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
        except ValueError as error:
            return (
                position,
                line,
                getattr(error, "msg", "A number is too long").lower().removesuffix(" at").removesuffix(" starting"),
            )
        if not in_array and not isinstance(value, dict):
            return counted, line, "not an object"
        yield line, value
    return None
