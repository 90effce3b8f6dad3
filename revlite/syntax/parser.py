"""Reads Rev text one top-level statement at a time."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import cast

from lark import Lark, Token, UnexpectedToken
from platformdirs import user_cache_path

from revlite.errors import RevError, Source, Span
from revlite.syntax import messages
from revlite.syntax.ast import Syntax
from revlite.syntax.build import Builder, Word

MAX_NESTING = 200
MAX_PENDING = 10 * MAX_NESTING  # parts that wait for their right-hand side, as in 2^2^2^... or a chain of `else if`


def parse(source: Source) -> Iterator[Syntax]:
    """The top-level statements. A syntax error is raised only when it is reached, so those before it can run."""
    for statement in parse_past_errors(source):
        if isinstance(statement, RevError):
            raise statement
        yield statement


def parse_past_errors(source: Source) -> Iterator[Syntax | RevError]:
    """The top-level statements, with an error in the place of each malformed one."""
    reader = Reader(source)
    while reader.find_statement():
        try:
            yield reader.statement()
        except RevError as error:
            yield error
            reader.skip_statement()


def is_complete(text: str) -> bool:
    """Whether `text` needs no further line. Malformed text needs none: no line could mend it."""
    return not any(isinstance(each, messages.Unfinished) for each in parse_past_errors(Source("", text)))


@cache
def grammar() -> Lark:
    package = Path(__file__).parents[1]
    home = package if (package / "grammar").is_dir() else package.parent  # in a wheel, or in a checkout
    tables = user_cache_path("revlite") / "grammar.tables"
    with suppress(OSError):
        tables.parent.mkdir(parents=True, exist_ok=True)
    text = (home / "grammar" / "rev.lark").read_text(encoding="utf-8")
    return Lark(text, parser="lalr", lexer="basic", keep_all_tokens=True, transformer=Builder(), cache=str(tables))


def words(source: Source) -> Iterator[Word]:
    """The tokens of a source, without spaces and comments."""
    for token in grammar().lex(source.text):
        start = token.start_pos or 0
        yield Word(token.type, token.value, Span(source, start, start + len(token)))


class Reader:
    """Feeds words to the parser, and decides which line ends end a statement."""

    def __init__(self, source: Source) -> None:
        end = Span(source, len(source.text), len(source.text))
        self.end = Word("$END", "", end)
        self.words = words(source)
        self.word = self.end
        self.brackets: list[Word] = []
        self.advance()

    def advance(self) -> None:
        if self.word.text in messages.CLOSERS:
            self.brackets.append(self.word)
        elif self.word.text in messages.CLOSERS.values() and self.brackets:
            self.brackets.pop()
        self.word = next(self.words, self.end)

    def at_separator(self) -> bool:
        return self.word.type in ("NEWLINE", "SEMICOLON")

    def find_statement(self) -> bool:
        while self.at_separator():
            self.advance()
        return self.word is not self.end

    def skip_statement(self) -> None:
        """Pass the rest of a malformed statement. A fault that opens a line suggests a forgotten ')' before it."""
        span = self.word.span
        if not span.source.text[span.start - span.column + 1 : span.start].strip():
            self.brackets = [bracket for bracket in self.brackets if bracket.text == "{"]
        while self.word is not self.end and (self.brackets or self.word.type != "NEWLINE"):
            self.advance()

    def statement(self) -> Syntax:
        parser = grammar().parse_interactive("")
        fed: list[Word] = []

        def feed(word: Word) -> Syntax:
            if word.type == "STRAY":
                raise messages.stray(word)
            if len(self.brackets) > MAX_NESTING or len(parser.parser_state.state_stack) > MAX_PENDING:
                raise RevError(f"This is nested too deeply: the limit is {MAX_NESTING} levels.", word.span)
            try:
                built = parser.feed_token(cast(Token, word))
            except UnexpectedToken as error:
                raise messages.unexpected(word, fed, self.brackets, error.expected) from None
            fed.append(word)
            return cast(Syntax, built)

        while True:
            word = self.word
            if word.type not in ("NEWLINE", "SEMICOLON", "$END"):
                feed(word)
                self.advance()
            elif not self.brackets and (word.type == "SEMICOLON" or self.may_end(fed, parser.choices())):
                feed(Word("NEWLINE", "", word.span) if word is self.end else word)
                return feed(self.end)
            elif word is self.end:
                raise messages.unfinished(fed, self.brackets)
            elif word.type == "SEMICOLON":
                feed(word)
                self.advance()
            else:
                while self.word.type == "NEWLINE":
                    self.advance()
                in_block = self.brackets and self.brackets[-1].text == "{"
                if in_block and self.word.text != "else" and self.may_end(fed, parser.choices()):
                    feed(word)

    @staticmethod
    def may_end(fed: list[Word], choices: dict[str, object]) -> bool:
        """Whether a line end counts here. After `x.max` it does, so that this is reported on its own line."""
        return "NEWLINE" in choices or fed[-1].type == "DOTTED_NAME" or (len(fed) > 1 and fed[-2].text == ".")
