"""Loads the grammar, and cuts text into its words."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from lark import Lark
from platformdirs import user_cache_path

from revlite.errors import Source, Span
from revlite.syntax.build import Builder, Word


@cache
def grammar() -> Lark:
    package = Path(__file__).parents[1]
    home = package if (package / "grammar").is_dir() else package.parent  # in a wheel, or in a checkout
    tables = user_cache_path("revlite") / "grammar.tables"
    with suppress(OSError):
        tables.parent.mkdir(parents=True, exist_ok=True)
    text = (home / "grammar" / "rev.lark").read_text(encoding="utf-8")
    return Lark(text, parser="lalr", lexer="basic", keep_all_tokens=True, transformer=Builder(), cache=str(tables))


def words(source: Source, start: int = 0) -> Iterator[Word]:
    """The words from `start` on, without spaces and comments."""
    for token in grammar().lex(source.text[start:]):
        at = start + (token.start_pos or 0)
        yield Word(token.type, token.value, Span(source, at, at + len(token)))
