"""Highlighting for the prompt, notebooks and the docs."""

from typing import ClassVar

from pygments.lexer import RegexLexer, words
from pygments.token import Comment, Error, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

KEYWORDS = ("function", "procedure", "return", "if", "else", "for", "in", "while", "break", "next")
MODIFIERS = ("const", "dynamic", "stochastic", "deterministic")
CONSTANTS = ("TRUE", "FALSE", "NULL", "TAB", "true", "false", "null", "tab", "Inf")


class RevLexer(RegexLexer):  # type: ignore[misc]
    name = "Rev"
    aliases: ClassVar = ["rev"]
    filenames: ClassVar = ["*.Rev", "*.rev"]
    mimetypes: ClassVar = ["text/x-rev"]

    tokens: ClassVar = {
        "root": [
            (r"\s+", Whitespace),
            (r"#.*", Comment.Single),
            (r'"([^"\\]|\\.?)*+"?', String),
            (words(KEYWORDS + MODIFIERS, suffix=r"\b"), Keyword),
            (words(CONSTANTS, suffix=r"\b"), Keyword.Constant),
            (r"[^\W\d]\w*+(?=\()", Name.Function),
            (r"[^\W\d]\w*", Name),
            (r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", Number),
            (r"<-&?|:=|~", Operator.Word),
            (r"[-+*/^%:<>=!&|?]", Operator),
            (r"[()\[\]{},;.]", Punctuation),
            (r".", Error),
        ]
    }
