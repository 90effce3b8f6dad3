"""Matches arguments to parameters, and picks the overload that suits them best."""

from collections.abc import Sequence
from dataclasses import dataclass

from revlite.errors import RevError, nearest, with_article
from revlite.graph.types import ANY, BOOL, INTEGER, NARROWING, NULL, REAL, STRING, Type, cost
from revlite.language.declare import Builtin
from revlite.language.signature import Parameter
from revlite.language.values import Typed

Labels = tuple[str | None, ...]
MOST_SHOWN = 5


@dataclass
class Match:
    """For each argument: its parameter, and the type that it is passed as (None for a NULL that means "left out")."""

    builtin: Builtin
    parameters: list[Parameter]
    types: list[Type | None]
    costs: list[int]
    read_values: bool  # whether other values of the same types might match otherwise


class _MismatchError(Exception):
    def __init__(self, reason: str, progress: int, is_near: bool = False) -> None:
        """It `is_near` if the argument at least has the shape that was wanted."""
        self.reason, self.progress, self.is_near = reason, progress, is_near


def resolve(name: str, overloads: Sequence[Builtin], labels: Labels, arguments: Sequence[Typed]) -> Match:
    matches, failures = [], []
    for builtin in overloads:
        try:
            matches.append(_Matcher(builtin, labels, arguments).match())
        except _MismatchError as mismatch:
            failures.append((mismatch, builtin))
    if matches:
        return min(matches, key=lambda match: (sorted(match.costs, reverse=True), match.costs))
    if not name[0].isalpha() and not overloads[0].is_method:
        given = " and ".join(_described(argument) for argument in arguments)
        raise RevError(f"The operator '{name}' cannot take {given}.")
    failures = [failure for failure in failures if failure[0].progress >= 0] or failures  # methods of other types
    failures.sort(key=lambda failure: (-failure[0].progress, -failure[0].is_near))
    usage = "".join(f"\n    {builtin}" for _, builtin in failures[:MOST_SHOWN])
    raise RevError(f"{name}: {failures[0][0].reason}\n  Usage:{usage}")


class _Matcher:
    def __init__(self, builtin: Builtin, labels: Labels, arguments: Sequence[Typed]) -> None:
        self.builtin, self.labels, self.arguments = builtin, labels, arguments
        self.read_values = False

    def match(self) -> Match:
        """Constants narrow by value. Where that misplaces one, as in dnBinomial(1, 0.3), types alone decide."""
        try:
            return self._match(narrow=True)
        except _MismatchError as mismatch:
            try:
                return self._match(narrow=False)
            except _MismatchError:
                raise mismatch from None

    def _match(self, narrow: bool) -> Match:
        if self.builtin.is_method:
            self._require(0, self.builtin.parameters[0], 0)
        chosen = self._by_label()
        in_order = self.builtin.is_method if self.builtin.name[0].isalpha() else len(self.arguments)
        chosen |= dict(enumerate(self.builtin.parameters[:in_order]))
        fits = {at: self._require(at, parameter, len(chosen)) for at, parameter in sorted(chosen.items())}
        for at in range(len(self.arguments)):
            if at not in chosen:
                chosen[at] = self._by_position(at, self._free(chosen), narrow)
                fits[at] = self._require(at, chosen[at], len(chosen))
        if missing := [parameter for parameter in self._free(chosen) if parameter.is_required]:
            place = self.builtin.parameters.index(missing[0])
            if self.labels[place : place + 1] == (None,):  # an argument stood in its place, and did not fit
                self._require(place, missing[0], len(chosen) + 1)
            raise _MismatchError(f"the argument '{missing[0].label}' is missing.", len(chosen) + 1)
        order = range(len(self.arguments))
        types, costs = [fits[at][1] for at in order], [fits[at][0] for at in order]
        return Match(self.builtin, [chosen[at] for at in order], types, costs, self.read_values)

    def _free(self, chosen: dict[int, Parameter]) -> list[Parameter]:
        taken = {parameter.name for parameter in chosen.values() if not parameter.is_variadic}
        return [parameter for parameter in self.builtin.parameters if parameter.name not in taken]

    def _by_label(self) -> dict[int, Parameter]:
        chosen: dict[int, Parameter] = {}
        for is_exact in (True, False):
            for at, label in enumerate(self.labels):
                if label is None or at in chosen:
                    continue
                test = label.__eq__ if is_exact else lambda known, start=label: known.startswith(start)
                found = [parameter for parameter in self._free(chosen) if any(map(test, parameter.labels))]
                if len(found) == 1:
                    chosen[at] = found[0]
                elif not is_exact:
                    raise _MismatchError(self._label_fault(label, found), 0)
        return chosen

    def _label_fault(self, label: str, found: list[Parameter]) -> str:
        known = [each for parameter in self.builtin.parameters for each in parameter.labels]
        if found:
            return f"'{label}' could mean {' or '.join(repr(parameter.label) for parameter in found)}."
        if label in known:
            return f"the argument '{label}' is given twice."
        return f"there is no argument '{label}'.{nearest(label.replace('.', ''), known)}"

    def _by_position(self, at: int, free: list[Parameter], narrow: bool) -> Parameter:
        """The first parameter that fits. Only to fill a required one does a string slip past `...`, or a number past
        an optional parameter that was likely meant for it."""
        argument = self.arguments[at]
        needed = (each for each in free if each.is_required and self._fit(argument, each, narrow))
        fitting: list[Parameter] = []
        for parameter in free:
            if fit := self._fit(argument, parameter, narrow):
                if parameter.is_variadic and argument.type is STRING and not fitting:
                    return next(needed, parameter)
                if fit[1] and fit[1] is not ANY and (argument.type is BOOL) == (fit[1] is BOOL):
                    return parameter
                fitting.append(parameter)
                if fit[1] is None or fit[1] is ANY:
                    break
            elif not parameter.is_required and not parameter.is_variadic and _is_meant(argument.type, parameter):
                is_last_chance = free[0].is_required and None not in self.labels[at + 1 :]
                return fitting[0] if fitting else next(needed, free[0] if is_last_chance else parameter)
        if not free:
            raise _MismatchError(f"there are too many arguments ({len(self.arguments)}).", 0)
        return (fitting or free)[0]

    def _require(self, at: int, parameter: Parameter, progress: int) -> tuple[int, Type | None]:
        argument = self.arguments[at]
        if fit := self._fit(argument, parameter, narrow=True):
            return fit
        if argument.type.dtype and self.labels[at] and parameter.types == (STRING,):
            return 2 * NARROWING, STRING
        wanted = " or ".join(map(str, parameter.types))
        reason = f"'{parameter.label}' must be {with_article(wanted)}, not {_described(argument)}."
        if argument.random and argument.type.dtype and parameter.types[0].is_a(REAL):
            remedy = "Probability(...)" if wanted == "Probability" else "abs(...)"
            reason += f" It can change, so its type must guarantee the range: use {remedy} or another prior."
        elif self.builtin.role == "distribution" and argument.type.element and parameter.types[0].dtype:
            reason += " Give each element a variable of its own, in a for loop."
        is_near = any(kind.depth == argument.type.depth for kind in parameter.types)
        raise _MismatchError(reason, -1 if self.builtin.is_method and at == 0 else progress, is_near)

    def _fit(self, argument: Typed, parameter: Parameter, narrow: bool) -> tuple[int, Type | None] | None:
        if argument.type is NULL and parameter.default is None:
            return 0, None
        if parameter.takes == "stochastic" and not parameter.is_required:  # so that a constant passes it by
            self.read_values = True
            if not argument.random:
                return None
        types = parameter.types + tuple(kind.vector for kind in parameter.types if self.builtin.elementwise)
        costs = [(each, kind) for kind in types if (each := cost(argument.type, kind)) is not None]
        if costs:
            return min(costs, key=lambda pair: pair[0])
        if not narrow or not any(_may_narrow(argument.type, kind) for kind in types):
            return None
        self.read_values = True
        is_followed = parameter.takes != "value" or self.builtin.role in ("function", "distribution")
        if argument.random and argument.type.is_numeric and is_followed:
            return None
        return next(((NARROWING, kind) for kind in types if kind.admits(argument.value)), None)


def _may_narrow(given: Type, wanted: Type) -> bool:
    if given.element and wanted.element:
        return True
    return bool(given.dtype and wanted.dtype) or (wanted.is_a(given) and not wanted.linked)


def _is_meant(given: Type, parameter: Parameter) -> bool:
    wanted = parameter.types[0]
    is_number = wanted.is_a(REAL) or (wanted.is_a(INTEGER) and given.is_a(INTEGER))
    return given.dtype is not None and is_number and parameter.takes != "stochastic"


def _described(argument: Typed) -> str:
    if argument.type.dtype and not argument.random:
        return f"the {argument.type} {argument.value:g}"
    return with_article(argument.type)
