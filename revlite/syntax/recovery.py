"""Where to read on after a syntax error, so that the next error is found and no false one follows."""

import re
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
    depth, in_head, previous = 0, False, ""
    stray_braces = 0  # those that open no block, as in x <- {1, 2}
    line_end, missing_commas = None, 0  # where the statement ends if a bracket was forgotten
    for found in LOOSE_WORD.finditer(text, start):
        word, at, is_past = found[0], found.start(), found.start() >= fault
        if word[0] == "#" or word == previous == "\n":
            continue
        if is_past and word in ("{", "}"):
            follows_head = in_head or previous == "else" or (previous == ")" and not depth)
            if word == "{" and not (follows_head or LINE_END.match(text, found.end())):
                stray_braces += 1
                continue
            if word == "}" and stray_braces:
                stray_braces, previous = stray_braces - 1, word
                continue
        if is_past and line_end is not None and (word in STATEMENT_MARKS or missing_commas > MOST_MISSING_COMMAS):
            return Resumption(line_end, in_head)
        if is_past and (word == "{" or (word == "}" and in_block) or (word == ";" and not depth)):
            return Resumption(at, at_body=word == "{")
        if word == "\n":
            if found.end() >= fault and not depth and previous not in CONTINUATIONS:
                return Resumption(at, in_head)
            line_end = line_end if missing_commas else at
            missing_commas += previous not in CONTINUATIONS
        elif word in (")", "]") and depth == 1:
            if in_head and is_past and word == ")":
                return Resumption(found.end(), at_body=True)
            depth, in_head, line_end, missing_commas = 0, in_head and word == "]", None, 0
        else:
            depth = max(0, depth + (word in ("(", "[")) - (word in (")", "]")))
            in_head |= word in HEADS and not depth
            if not is_past:
                line_end, missing_commas = None, 0
        previous = word
    return Resumption(len(text) if line_end is None or not missing_commas else line_end, in_head)
