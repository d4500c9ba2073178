"""Word lists, a file a language, folded to lower case without accents."""

from functools import cache
from pathlib import Path


@cache
def stop_words() -> list[str]:
    """Words that say nothing about a post's subject, in any of our languages."""
    texts = (path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("*.txt"))
    return sorted({word for text in texts for word in text.split()})
