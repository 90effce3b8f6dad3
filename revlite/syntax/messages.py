"""Puts a syntax error into plain words."""

import itertools
import unicodedata
from collections.abc import Collection, Sequence

from revlite.errors import RevError
from revlite.syntax.build import Word

CLOSERS = {"(": ")", "[": "]", "{": "}"}
PUNCTUATION = {"LPAR": "'('", "COMMA": "','", "EQUAL": "'='", "IN": "'in'"}
COMPARISONS = {"<", "<=", ">", ">=", "==", "!="}
LOOKALIKES = {
    **dict.fromkeys("\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb\u2033", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **dict.fromkeys("\u02dc\u223c\uff5e", "~"),
    **dict.fromkeys("\u00d7\u2217", "*"),
    "\u02c6": "^",
    "\u2190": "<-",
    "\u2264": "<=",
    "\u2265": ">=",
}
HABITS = {
    "\ufffd": "This is not UTF-8 text. Save the script again as plain text with the UTF-8 encoding.",
    "'": 'Rev writes strings in double quotes, as in "text".',
    "$": "Rev has no '$'. A method is called with a dot, as in x.size().",
    "\\": "Rev needs no '\\' to go on to the next line: leave a bracket open, or end the line with an operator.",
}
DOUBLED = {
    "**": "Rev writes a power with '^', as in x^2.",
    "%%": "Rev writes a remainder with one '%', as in 7 % 2.",
    "%*": "Rev multiplies matrices with '*'.",
    "//": "A comment starts with '#', and division is one '/'.",
    "->": "Rev assigns to the left, as in x <- 3.",
    "<<-": "Rev has no '<<-'. Inside a function, '<-' already changes an outer variable.",
}


class Unfinished(RevError):
    """The text ended inside a statement, which more text could complete."""


def stray(word: Word) -> RevError:
    """The error for a character that is no part of Rev."""
    if word.text[0] == '"':
        return Unfinished("This string is never closed: expected a '\"' at its end.", word.span)
    name = unicodedata.name(word.text, f"character U+{ord(word.text):04X}").lower()
    if plain := LOOKALIKES.get(word.text):
        message = f"{word.text} is a typographic character ({name}), as word processors write. Type {plain} instead."
        return RevError(message, word.span)
    return RevError(HABITS.get(word.text, f"{word.text!r} ({name}) has no meaning in Rev."), word.span)


def runaway_string(word: Word, before: Sequence[Word]) -> RevError | None:
    """The error for a string of several lines, if it ends on the line where `word` went wrong."""
    line_start = word.span.start - word.span.column + 1
    for earlier in itertools.takewhile(lambda each: each.span.end > line_start, reversed(before)):
        if earlier.type == "STRING" and earlier.span.start < line_start:
            return RevError("This string runs past the end of its line. Is its closing '\"' missing?", earlier.span)
    return None


def unfinished(before: Sequence[Word], brackets: Sequence[Word]) -> RevError:
    """The error for text that ends after the words `before`, with `brackets` still open."""
    if brackets:
        opener = brackets[-1]
        what = "block" if opener.text == "{" else f"'{opener.text}'"
        return Unfinished(f"This {what} is never closed: expected '{CLOSERS[opener.text]}'.", opener.span)
    return Unfinished(f"The statement is unfinished: expected more after '{before[-1].text}'.", before[-1].span)


def unexpected(word: Word, before: Sequence[Word], brackets: Sequence[Word], expected: Collection[str]) -> RevError:
    """The error for a `word` that cannot follow those `before` it, where the terminals `expected` could."""
    if advice := habit(word, before, brackets, expected):
        return RevError(advice, word.span)
    found = "the end of the line" if word.type == "NEWLINE" else f"'{word.text[:40]}'"
    message = f"Expected {expectation(expected, brackets)}, but found {found}."
    if brackets and brackets[-1].text != "{" and brackets[-1].span.line < word.span.line:
        message += f" The '{brackets[-1].text}' on line {brackets[-1].span.line} is still open."
    return RevError(message, word.span)


def habit(word: Word, before: Sequence[Word], brackets: Sequence[Word], expected: Collection[str]) -> str | None:
    """Advice for a mistake that is often made, above all by those who know R."""
    last = before[-1].text if before else ""
    dotted = next((each.text for each in (word, *before[-1:]) if each.type == "DOTTED_NAME"), None)
    if dotted:
        return (
            f"A name in Rev cannot hold a dot. Write {dotted.replace('.', '_')} for a variable, "
            f"or {dotted}() to call a method."
        )
    if len(before) > 1 and before[-2].text == ".":
        return f"Expected '(': a method is called with brackets, as in x.{last}()."
    if word.text == "else":
        return "This 'else' has no 'if'. At top level, 'else' must be on the line where its 'if' ends: } else {"
    if word.text == "function" and last in ("<-", "="):
        return f"Rev defines a function as: function {before[-2].text}(x) {{ ... }}"
    if word.text == "," and brackets and brackets[-1].text == "[" and "NUMBER" not in expected:
        return "Rev takes one index in each pair of brackets, as in x[i][j]."
    if word.text in COMPARISONS and "NUMBER" not in expected and any(each.text in COMPARISONS for each in before):
        return "Comparisons cannot be chained. Write a < b & b < c."
    if word.text in CLOSERS.values() and not brackets and (not before or "NUMBER" not in expected):
        return f"This '{word.text}' closes nothing."
    if word.text.isalpha() and word.type != "NAME" and "NAME" in expected:
        return f"'{word.text}' is a reserved word, and cannot stand here."
    return DOUBLED.get(last + word.text)


def expectation(expected: Collection[str], brackets: Sequence[Word]) -> str:
    if "IF" in expected:
        return "a statement"
    if "NUMBER" in expected:
        return "a value"
    if "PLUS" in expected or "NEWLINE" in expected or ("RPAR" in expected and "NAME" not in expected):
        if brackets and brackets[-1].text != "{":
            return f"an operator, ',' or '{CLOSERS[brackets[-1].text]}'"
        return "an operator or the end of the statement"
    if "NAME" in expected:
        return "a name"
    return " or ".join(text for terminal, text in PUNCTUATION.items() if terminal in expected) or "']'"
