"""Splits NEXUS and Newick text at its semicolons, a line at a time, so that a file never has to fit in memory."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from revlite.errors import RevError
from revlite.phylo.newick import unquote

QUOTED_WORD = r"(?<![^\s(,)=\]])'(?:[^'\n]|'')*+'"
NEXUS_START = re.compile(r"^[ \t]*(?:#nexus|begin\s+\w+\s*;)", re.IGNORECASE | re.MULTILINE)
_OUTSIDE_COMMENTS = re.compile(rf"(?:{QUOTED_WORD}|\[[^\[\]]*+\]|[^;\[']++|')*+([;\[])")
_INSIDE_COMMENTS = re.compile(r"[^\[\]]*+([\[\]])")
_QUOTES_AND_BRACKETS = re.compile(rf"{QUOTED_WORD}|[\[\]]")
_PREAMBLE = r"(?:\s++|#nexus\b|#[^\n]*+)*+"  # people also write remarks after a #
_COMMAND = re.compile(rf"{_PREAMBLE}(\w*)", re.IGNORECASE)
_LEADING_COMMENT = re.compile(rf"{_PREAMBLE}(\[)", re.IGNORECASE)
_WORD = re.compile(rf"""{QUOTED_WORD}|"[^"]*"|[=,]|[^\s=,]+""")


@dataclass(frozen=True, slots=True)
class Statement:
    """The text up to a semicolon, and where it starts."""

    file: str
    line: int
    text: str

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)

    def error(self, message: str, offset: int | None = None) -> RevError:
        """An error at an offset into the text, or else at its first word."""
        offset = len(self.text) - len(self.text.lstrip()) if offset is None else offset
        return error_at(self.file, self.line_at(offset), message)

    def uncommented(self) -> "Statement":
        """This statement without its comments, but for their line ends."""
        text, pieces = self.text, []
        depth = start = position = 0
        while match := (_INSIDE_COMMENTS.match if depth else _QUOTES_AND_BRACKETS.search)(text, position):
            position, mark = match.end(), match[0][-1]
            if mark == "[" and not depth:
                pieces.append(text[start : position - 1])
                start = position
            elif mark == "]" and depth == 1:
                pieces.append("\n" * text.count("\n", start, position))
                start = position
            depth = max(depth + (mark == "[") - (mark == "]"), 0)
        return Statement(self.file, self.line, "".join(pieces) + text[start:])

    def words(self) -> list[str]:
        """The unquoted words; `=` and `,` are words of their own."""
        return [unquote(word) for word in _WORD.findall(self.uncommented().text)]


def error_at(file: str, line: int, message: str) -> RevError:
    return RevError(f"{file}:{line}: {message}" if file else message)


def statements(file: str, lines: Iterable[str]) -> Iterator[Statement]:
    """The statements of a text. The last one need not end in a semicolon."""
    pieces: list[str] = []
    first_line = comment_line = 1
    depth = 0
    for number, line in enumerate(lines, start=1):
        ends, still_open = _semicolons(line, depth)
        comment_line, depth = comment_line if depth else number, still_open
        start = 0
        for end in ends:
            yield Statement(file, first_line, "".join((*pieces, line[start:end])))
            pieces, first_line, start = [], number, end + 1
        pieces.append(line[start:])
    if depth:
        raise error_at(file, comment_line, "A '[' opens a comment that is never closed.")
    if (rest := "".join(pieces)).strip():
        yield Statement(file, first_line, rest)


def _semicolons(line: str, depth: int) -> tuple[list[int], int]:
    """Where a line has semicolons outside quotes and comments, and how many comments are open at its end."""
    first = line.find(";")
    if not depth and (first < 0 or not line[first + 1 :].strip()) and line.count("[") == line.count("]"):
        return [first] if first >= 0 else [], 0
    ends, position = [], 0
    while match := (_INSIDE_COMMENTS if depth else _OUTSIDE_COMMENTS).match(line, position):
        position = match.end()
        depth += (match[1] == "[") - (match[1] == "]")
        if match[1] == ";":
            ends.append(position - 1)
    return ends, depth


def nexus_commands(file: str, lines: Iterable[str]) -> Iterator[tuple[str, str, Statement]]:
    """Each command of a NEXUS text as its block's name, its own name, both in lower case, and all that follows."""
    block = ""
    for statement in statements(file, lines):
        match = _COMMAND.match(statement.text)
        if match and not match[1]:
            statement = _after_leading_comments(statement)
            match = _COMMAND.match(statement.text)
        if match and (name := match[1].lower()):
            rest = Statement(file, statement.line_at(match.end()), statement.text[match.end() :])
            block = "".join(rest.words()[:1]).lower() if name == "begin" else block
            yield block, name, rest
            block = "" if name in ("end", "endblock") else block


def _after_leading_comments(statement: Statement) -> Statement:
    text, position, depth = statement.text, 0, 0
    while match := (_INSIDE_COMMENTS if depth else _LEADING_COMMENT).match(text, position):
        position = match.end()
        depth += 1 if match[1] == "[" else -1
    return Statement(statement.file, statement.line_at(position), text[position:])
