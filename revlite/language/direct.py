"""The quick way to call a built-in that needs only the bare values of its arguments."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from revlite.graph.types import Type
from revlite.language.overloads import Match

Body: TypeAlias = Callable[..., Any]


class Direct(NamedTuple):
    """The call's result is `Value(type.cast(body(*values)), type)`."""

    body: Body
    type: Type


def direct_body(match: Match, types: Sequence[Type], result: Type, workspace: object, in_full: Body) -> Body | None:
    """A function of the arguments' values, in the order given. `in_full` takes those that a shortcut passes on."""
    builtin, wanted = match.builtin, [kind for kind in match.types if kind]
    if len(wanted) < len(types) or not _is_direct(match, wanted, result):
        return None
    body = builtin.shortcut or builtin.body
    body = _arranging(functools.partial(body, workspace) if builtin.wants_workspace else body, match)
    if builtin.shortcut:
        return lambda *values: in_full(*values) if (quick := body(*values)) is None else quick
    casts = [kind.cast for kind in wanted]
    if all(cast is had.cast or (builtin.compiled and cast is float) for cast, had in zip(casts, types, strict=True)):
        return body
    return lambda *values: body(*map(operator.call, casts, values))


def _is_direct(match: Match, wanted: list[Type], result: Type) -> bool:
    builtin, takes_numbers = match.builtin, all(kind.dtype for kind in wanted)
    if builtin.shortcut:
        return takes_numbers
    if builtin.compiled and not (takes_numbers and result.dtype):
        return False
    special = (p.takes != "value" or p.options or p.is_keyword_only or p.is_variadic for p in builtin.parameters)
    return not (result.linked or builtin.is_staged or builtin.updates or any(special))


def _arranging(body: Body, match: Match) -> Body:
    """Put the values in the order of the parameters, with defaults for those left out."""
    parameters = match.builtin.parameters
    if tuple(match.parameters) == parameters:
        return body
    left_out = [each for each in parameters if each not in match.parameters]
    defaults, sources = tuple(each.default for each in left_out), [*match.parameters, *left_out]
    if tuple(sources) == parameters:
        return lambda *values: body(*values, *defaults)
    arranged = operator.itemgetter(*map(sources.index, parameters))
    return lambda *values: body(*arranged(values + defaults))
