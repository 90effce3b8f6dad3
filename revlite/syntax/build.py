"""Builds the syntax tree as the parser reduces: one method for each rule of the grammar."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from lark import Transformer, v_args

from revlite.errors import RevError, Span
from revlite.syntax import ast
from revlite.syntax.ast import Syntax

LARGEST_INTEGER = 2**63 - 1
CONSTANTS = {"true": True, "false": False, "null": None, "tab": "\t", "inf": math.inf}
ESCAPES = {"t": "\t", "n": "\n", "r": "\r", '"': '"', "\\": "\\"}
SYNONYMS = {"&&": "&", "||": "|"}


@dataclass(frozen=True, slots=True)
class Word:
    """A token and its place. `type` is the name of its terminal in the grammar."""

    type: str
    text: str
    span: Span


def across(first: Syntax | Word, last: Syntax | Word) -> Span:
    return Span(first.span.source, first.span.start, last.span.end)


def only_syntax(parts: tuple[Syntax | Word, ...]) -> tuple[Syntax, ...]:
    """The parts without their brackets and separators."""
    return tuple(part for part in parts if isinstance(part, Syntax))


def assignable(target: Syntax, operator: Word) -> ast.Name | ast.Index:
    base = target
    while isinstance(base, ast.Index):
        base = base.vector
    if isinstance(base, ast.Name) and isinstance(target, ast.Name | ast.Index):
        return target
    if isinstance(base, ast.Literal) and base.span.text.isalpha():
        raise RevError(f"'{base.span.text}' is one of Rev's constants, so a variable needs another name.", base.span)
    hint = " To compare two values, write '=='." if operator.text == "=" else ""
    raise RevError(f"'{operator.text}' needs a variable to change, such as x or x[i].{hint}", target.span)


def is_placeholder(syntax: Syntax) -> bool:
    return isinstance(syntax, ast.Name) and syntax.name == "_"


def fill_receiver(chain: Syntax, value: Syntax) -> Syntax | None:
    """`chain` with `value` for the `_` that it starts with, as in `_.size()` or `_[1]`; None if it has none."""
    links: list[ast.MethodCall | ast.Index] = []
    while isinstance(chain, ast.MethodCall | ast.Index):
        links.append(chain)
        chain = chain.vector if isinstance(chain, ast.Index) else chain.receiver
    if not links or not is_placeholder(chain):
        return None
    for link in reversed(links):
        value = replace(link, vector=value) if isinstance(link, ast.Index) else replace(link, receiver=value)
    return value


def fill_arguments(arguments: tuple[ast.Argument, ...], value: Syntax) -> tuple[ast.Argument, ...]:
    """`arguments` with `value` for the `_` among them, or else in front of them."""
    holes = [argument for argument in arguments if is_placeholder(argument.value)]
    if len(holes) > 1:
        raise RevError("A pipe fills only one '_'.", holes[1].span)
    if not holes:
        return (ast.Argument(value.span, None, value), *arguments)
    return tuple(replace(argument, value=value) if argument is holes[0] else argument for argument in arguments)


@v_args(inline=True)
class Builder(Transformer[Any, Syntax]):
    def start(self, statement: Syntax, _end: Word) -> Syntax:
        return statement

    def block(self, *parts: Syntax | Word) -> Syntax:
        return ast.Block(across(parts[0], parts[-1]), only_syntax(parts))

    def branch(self, keyword: Word, *parts: Syntax | Word) -> Syntax:
        condition, then, *otherwise = children = only_syntax(parts)
        return ast.If(across(keyword, children[-1]), condition, then, otherwise[0] if otherwise else None)

    def for_loop(self, keyword: Word, _open: Word, variable: Word, *parts: Syntax | Word) -> Syntax:
        values, body = only_syntax(parts)
        return ast.For(across(keyword, body), variable.text, values, body)

    def while_loop(self, keyword: Word, _open: Word, condition: Syntax, _close: Word, body: Syntax) -> Syntax:
        return ast.While(across(keyword, body), condition, body)

    def leave(self, keyword: Word) -> Syntax:
        return ast.Break(keyword.span)

    def skip(self, keyword: Word) -> Syntax:
        return ast.Next(keyword.span)

    def result(self, keyword: Word, value: Syntax | None) -> Syntax:
        return ast.Return(across(keyword, value or keyword), value)

    def definition(
        self,
        keyword: Word,
        result: str | None,
        name: Word,
        _open: Word,
        formals: tuple[ast.Formal, ...],
        _close: Word,
        body: Syntax,
    ) -> Syntax:
        return ast.Definition(across(keyword, body), name.text, formals, result, body, keyword.text == "procedure")

    def formals(self, *parts: Syntax | Word) -> tuple[Syntax, ...]:
        return only_syntax(parts)

    def formal(
        self, _modifier: object, declared: str | None, name: Word, _equals: Word | None, default: Syntax | None
    ) -> Syntax:
        return ast.Formal(across(name, default or name), name.text, declared, default)

    def type(self, *words: Word) -> str:
        return "".join(word.text for word in words)

    def help(self, word: Word) -> Syntax:
        return ast.Help(word.span, word.text.strip('? \t"()'))

    def assignment(self, target: Syntax, operator: Word, value: Syntax) -> Syntax:
        return ast.Assignment(across(target, value), operator.text, assignable(target, operator), value)

    def binary(self, left: Syntax, operator: Word, right: Syntax) -> Syntax:
        return ast.Operation(across(left, right), SYNONYMS.get(operator.text, operator.text), (left, right))

    def unary(self, operator: Word, operand: Syntax) -> Syntax:
        return ast.Operation(across(operator, operand), operator.text, (operand,))

    def pipe(self, value: Syntax, _pipe: Word, call: Syntax) -> Syntax:
        if filled := fill_receiver(call, value):
            return replace(filled, span=across(value, call))
        if not isinstance(call, ast.Call | ast.MethodCall):
            raise RevError("Expected a call after '|>', as in x |> sum().", call.span)
        return replace(call, span=across(value, call), arguments=fill_arguments(call.arguments, value))

    def increment_before(self, operator: Word, target: Syntax) -> Syntax:
        step = 1 if operator.text == "++" else -1
        return ast.Increment(across(operator, target), assignable(target, operator), step, prefix=True)

    def increment_after(self, target: Syntax, operator: Word) -> Syntax:
        step = 1 if operator.text == "++" else -1
        return ast.Increment(across(target, operator), assignable(target, operator), step, prefix=False)

    def index(self, vector: Syntax, _open: Word, index: Syntax, close: Word) -> Syntax:
        return ast.Index(across(vector, close), vector, index)

    def method_call(
        self, receiver: Syntax, _dot: Word, name: Word, _open: Word, arguments: tuple[ast.Argument, ...], close: Word
    ) -> Syntax:
        if isinstance(receiver, ast.Name) and (receiver.name, name.text) == ("help", "search"):
            return ast.Call(across(receiver, close), "help.search", arguments)
        return ast.MethodCall(across(receiver, close), receiver, name.text, arguments)

    def call(self, name: Word, _open: Word, arguments: tuple[ast.Argument, ...], close: Word) -> Syntax:
        return ast.Call(across(name, close), name.text, arguments)

    def arguments(self, *parts: Syntax | Word) -> tuple[Syntax, ...]:
        return only_syntax(parts)

    def argument(self, *parts: Any) -> Syntax:
        label = parts[0].text if len(parts) > 1 else None
        if label == "lower.tail":
            raise RevError("'lower.tail=' is R. Write lowerTail= instead.", parts[0].span)
        return ast.Argument(across(parts[0], parts[-1]), label, parts[-1])

    def name(self, word: Word) -> Syntax:
        return ast.Name(word.span, word.text)

    def number(self, word: Word) -> Syntax:
        if not word.text.isdigit():
            return ast.Literal(word.span, float(word.text))
        digits = word.text.lstrip("0") or "0"
        if len(digits) > len(str(LARGEST_INTEGER)) or int(digits) > LARGEST_INTEGER:
            message = f"This whole number is too large: the limit is {LARGEST_INTEGER}. Write it as a real, like 1e20."
            raise RevError(message, word.span)
        return ast.Literal(word.span, int(digits))

    def string(self, word: Word) -> Syntax:
        """An unknown escape keeps its backslash, as a Windows path needs."""
        text = word.text[1:-1].replace("\r\n", "\n")
        return ast.Literal(word.span, re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[0]), text))

    def constant(self, word: Word) -> Syntax:
        return ast.Literal(word.span, CONSTANTS[word.text.lower()])

    def group(self, opening: Word, inner: Syntax, closing: Word) -> Syntax:
        return replace(inner, span=across(opening, closing))

    def vector(self, *parts: Syntax | Word) -> Syntax:
        return ast.VectorLiteral(across(parts[0], parts[-1]), only_syntax(parts))
