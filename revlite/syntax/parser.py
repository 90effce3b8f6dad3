"""Reads Rev text one top-level statement at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from lark import Token, UnexpectedToken

from revlite.errors import RevError, Source, Span
from revlite.syntax import messages
from revlite.syntax.ast import Syntax
from revlite.syntax.build import Word
from revlite.syntax.grammar import grammar, words
from revlite.syntax.recovery import resumption

MAX_NESTING = 200
MAX_PENDING = 10 * MAX_NESTING  # parts that wait for their right-hand side, as in 2^2^2^... or a chain of `else if`
MOST_ERRORS = 500  # in one statement
SEPARATORS = ("NEWLINE", "SEMICOLON")
# The terminals that stand in for a broken statement, and for the broken head of an `if`, a loop or a function.
ANY_STATEMENT, ANY_HEAD = ["NAME"], ["IF", "LPAR", "NAME", "RPAR"]


@dataclass(frozen=True)
class Malformed:
    """A top-level statement with errors. It cannot run, but `remains` holds the parts that could be read."""

    span: Span
    errors: list[RevError]
    remains: Syntax | None


def parse(source: Source) -> Iterator[Syntax]:
    """The top-level statements. A syntax error is raised only when it is reached, so those before it can run."""
    for statement in parse_past_errors(source):
        if isinstance(statement, Malformed):
            raise statement.errors[0]
        yield statement


def parse_past_errors(source: Source) -> Iterator[Syntax | Malformed]:
    """The top-level statements, well formed or not."""
    reader = Reader(source)
    while reader.find_statement():
        yield reader.statement()


def is_complete(text: str) -> bool:
    """Whether `text` needs no further line. Malformed text needs none: no line could mend it."""
    malformed = (each for each in parse_past_errors(Source("", text)) if isinstance(each, Malformed))
    return not any(isinstance(each.errors[0], messages.Unfinished) for each in malformed)


class Reader:
    """Feeds words to the parser, decides which line ends end a statement, and goes on past errors."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.end = Word("$END", "", Span(source, len(source.text), len(source.text)))
        self.brackets: list[Word] = []
        self.word = self.end
        self._go_to(0)

    def find_statement(self) -> bool:
        while self.word.type in SEPARATORS:
            self._advance()
        return self.word is not self.end

    def statement(self) -> Syntax | Malformed:
        self.parser, self.fed = grammar().parse_interactive(""), list[Word]()
        start, errors, built = self.word.span.start, list[RevError](), None
        while not built and len(errors) < MOST_ERRORS:
            try:
                built = self._read_on()
            except RevError as error:
                if errors and error.span == errors[-1].span:  # reading on did not get past it
                    break
                errors.append(error)
                self._recover(error)
        if built and not errors:
            return built
        if not built:
            self.word = self.end
        return Malformed(Span(self.source, start, self.word.span.start), errors, built)

    def _read_on(self) -> Syntax:
        while True:
            word = self.word
            if word.type not in SEPARATORS and word is not self.end:
                self._feed(word)
                self._advance()
            elif not self.brackets and (word.type == "SEMICOLON" or self._may_end()):
                self._feed(Word("NEWLINE", "", word.span) if word is self.end else word)
                return self._feed(self.end)
            elif word is self.end:
                raise messages.unfinished(self.fed, self.brackets)
            elif word.type == "SEMICOLON":
                self._feed(word)
                self._advance()
            else:
                while self.word.type == "NEWLINE":
                    self._advance()
                in_block = self.brackets and self.brackets[-1].text == "{"
                if in_block and self.word.text != "else" and self._may_end():
                    self._feed(word)

    def _may_end(self) -> bool:
        """Whether a line end counts here. After `x.max` it does, so that this is reported on its own line."""
        fed = self.fed
        return (
            "NEWLINE" in self.parser.choices()
            or fed[-1].type == "DOTTED_NAME"
            or (len(fed) > 1 and fed[-2].text == ".")
        )

    def _feed(self, word: Word) -> Syntax:
        if len(self.brackets) > MAX_NESTING or len(self.parser.parser_state.state_stack) > MAX_PENDING:
            raise RevError(f"This is nested too deeply: the limit is {MAX_NESTING} levels.", word.span)
        if word.type == "STRAY":
            raise messages.runaway_string(word, self.fed) or messages.stray(word)
        try:
            built = self.parser.feed_token(cast(Token, word))
        except UnexpectedToken as error:
            runaway = messages.runaway_string(word, self.fed)
            raise runaway or messages.unexpected(word, self.fed, self.brackets, error.expected) from None
        self.fed.append(word)
        return cast(Syntax, built)

    def _advance(self) -> None:
        if self.word.text in messages.CLOSERS:
            self.brackets.append(self.word)
        elif self.word.text in messages.CLOSERS.values() and self.brackets:
            self.brackets.pop()
        self.word = next(self.words, self.end)

    def _go_to(self, position: int) -> None:
        self.words = words(self.source, position)
        self.word = next(self.words, self.end)

    def _recover(self, error: RevError) -> None:
        """Put a stand-in in the place of the innermost broken statement, and move to where that ends."""
        assert error.span
        state, start, self.fed = self.parser.parser_state, error.span.start, []
        closed = 0  # blocks whose '}' has been dropped, but not yet their '{'
        while closed or "IF" not in self.parser.choices():  # back to where a statement may begin
            state.state_stack.pop()
            if isinstance(dropped := state.value_stack.pop(), Word | Syntax):
                start = min(start, dropped.span.start)
            if isinstance(dropped, Word):
                closed += (dropped.type == "RBRACE") - (dropped.type == "LBRACE")
        self.brackets = [each for each in state.value_stack if isinstance(each, Word) and each.text == "{"]
        if self.word is self.end and isinstance(error, messages.Unfinished):
            self._pretend([*ANY_STATEMENT, *["RBRACE"] * len(self.brackets)])
            self.brackets = []
            return
        position, at_body = resumption(self.source.text, start, error.span.start, in_block=bool(self.brackets))
        self._go_to(position)
        while at_body and self.word.type == "NEWLINE":
            self._advance()
        has_body = at_body and self.word.type not in ("RBRACE", "SEMICOLON", "$END")
        self._pretend(ANY_HEAD if has_body else ANY_STATEMENT)

    def _pretend(self, terminals: list[str]) -> None:
        for terminal in terminals:
            self.fed.append(Word(terminal, "", Span(self.source, self.word.span.start, self.word.span.start)))
            self.parser.feed_token(cast(Token, self.fed[-1]))
