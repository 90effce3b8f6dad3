"""Where to read on after a syntax error, so that the next error is found and no false one follows."""

import re
from dataclasses import dataclass
from typing import NamedTuple

# Looser than the grammar's words: a string ends on its line, and may have the wrong kind of quotes.
LOOSE_WORD = re.compile(
    r"""\#[^\r\n]* | "(?:[^"\\\n]|\\.)*+" | ['\u2018][^'\u2018\u2019\n]*+['\u2019] | \u201c[^"\u201c\u201d\n]*+["\u201d]
    | \\" | [\w.]+ | <- | := | \+\+ | -- | \S | \n""",
    re.VERBOSE,
)
LINE_END = re.compile(r"[ \t]*+[#\r\n]")
HEADS = {"if", "for", "while", "function", "procedure"}
STATEMENT_MARKS = HEADS | {"<-", ":=", "~", "{", "}"}
CONTINUATIONS = {"<-", ":=", *",([+-*/^&|>~=\\"}
MOST_MISSING_COMMAS = 3  # at the ends of lines, before an open bracket counts as forgotten


class Resumption(NamedTuple):
    position: int
    at_body: bool  # whether the body of a broken `if`, loop or function follows


def resumption(text: str, start: int, fault: int, in_block: bool) -> Resumption:
    """The end of a statement, or of its head, that begins at `start` and goes wrong at `fault`."""
    return _Scan(text, fault, in_block).run(start)


@dataclass
class _Scan:
    text: str
    fault: int
    in_block: bool
    previous: str = ""
    depth: int = 0  # of round and square brackets
    in_head: bool = False
    stray_braces: int = 0  # those that open no block, as in x <- {1, 2}
    line_end: int | None = None  # where the statement ends if a bracket was forgotten
    missing_commas: int = 0

    def run(self, start: int) -> Resumption:
        for found in LOOSE_WORD.finditer(self.text, start):
            word, at = found[0], found.start()
            if word[0] == "#" or word == self.previous == "\n":
                continue
            if not self._is_stray_brace(word, at):
                if at >= self.fault and (end := self._end_at(word, at)):
                    return end
                self._follow(word, at)
            self.previous = word
        return Resumption(self.line_end if self.line_end and self.missing_commas else len(self.text), self.in_head)

    def _is_stray_brace(self, word: str, at: int) -> bool:
        follows_head = self.in_head or self.previous == "else" or (self.previous == ")" and not self.depth)
        if word == "{" and at >= self.fault and not (follows_head or LINE_END.match(self.text, at + 1)):
            self.stray_braces += 1
            return True
        if word == "}" and self.stray_braces:
            self.stray_braces -= 1
            return True
        return False

    def _end_at(self, word: str, at: int) -> Resumption | None:
        if self.line_end and (word in STATEMENT_MARKS or self.missing_commas > MOST_MISSING_COMMAS):
            return Resumption(self.line_end, self.in_head)
        if word == "{" or (word == "}" and self.in_block) or (word == ";" and not self.depth):
            return Resumption(at, at_body=word == "{")
        if word == "\n" and not self.depth and self.previous not in CONTINUATIONS:
            return Resumption(at, self.in_head)
        if word == ")" and self.depth == 1 and self.in_head:
            return Resumption(at + 1, at_body=True)
        return None

    def _follow(self, word: str, at: int) -> None:
        if word == "\n":
            self.line_end = self.line_end if self.missing_commas else at
            self.missing_commas += self.previous not in CONTINUATIONS
            return
        closes_all = word in (")", "]") and self.depth == 1
        if closes_all or at < self.fault:
            self.line_end, self.missing_commas = None, 0
        self.depth = max(0, self.depth + (word in ("(", "[")) - (word in (")", "]")))
        if not self.depth and (word in HEADS or word == ")"):
            self.in_head = word != ")"
