"""Translates a call of a script's function to a `Routine`.

What cannot change is worked out now: such conditions are decided, and such loops unrolled. A variable is simply its
latest result, except under a condition or loop that can change, where it needs a register to be written to.
"""

from collections.abc import Callable, Sequence
from typing import Any

from revlite.engine.slots import fields_of
from revlite.errors import RevError
from revlite.graph.call import Call, Choice, Copy, Stack, element_at
from revlite.graph.node import Node
from revlite.graph.routine import Compute, Jump, Register, Routine
from revlite.graph.types import ANY, INTEGER, NATURAL, Type, common, type_of, vector_of
from revlite.jit import kernel
from revlite.language.applied import Applied
from revlite.language.calls import CallSite
from revlite.language.functions import UserFunction, walk
from revlite.language.overloads import Match
from revlite.language.values import Typed, Value, as_node
from revlite.syntax import ast

Key = tuple[str, int]  # a variable (0), or one element of it
LONGEST_CODE, DEEPEST_INLINING, MOST_UNROLLED = 50_000, 30, 1000


class UntranslatableError(Exception):
    """The function runs in Python instead."""


def translate(match: Match, arguments: Sequence[Typed], outer: dict[str, Typed]) -> Routine | None:
    """Arguments and outer variables that can change are nodes; the others are values."""
    code: list[Compute | Jump] = []
    try:
        return Routine(code, _Body(match, arguments, outer, code, depth=0).result)
    except (UntranslatableError, RevError):
        return None


@kernel
def _direction(first: float, last: float) -> float:
    return 1.0 if first <= last else -1.0


class _Body:
    """One call's share of the code. The calls that it makes are inlined."""

    def __init__(
        self, match: Match, arguments: Sequence[Typed], outer: dict[str, Typed], code: list[Compute | Jump], depth: int
    ) -> None:
        function = match.builtin
        assert isinstance(function, UserFunction)
        self.workspace, self.outer, self.code, self.depth = function.workspace, outer, code, depth
        assignments = [each for each in walk(function.syntax.body) if isinstance(each, ast.Assignment | ast.Increment)]
        self.vectors = {each.target.vector.span.text for each in assignments if isinstance(each.target, ast.Index)}
        self.variables: dict[Key, Typed] = {}
        self.registers: dict[Key, Register] | None = None  # set under a condition or loop that can change
        self.exits: list[Jump] = []
        self.breaks: list[Jump] = []
        self.nexts: list[Jump] = []
        self._result: Register | None = None
        given = {parameter.name: argument for parameter, argument in zip(match.parameters, arguments, strict=True)}
        assigned = {each.target.span.text for each in assignments} | self.vectors
        if depth > DEEPEST_INLINING or (depth and any(name in outer and name not in given for name in assigned)):
            raise UntranslatableError
        for name in sorted(assigned & outer.keys() - given.keys()):
            self._assign(name, outer[name])
        for each in function.parameters:
            argument = given.get(each.name) or Value(each.default, type_of(each.default))
            self._assign(each.name, argument if each.types[0] is ANY else self._as(argument, each.types[0]))
        if not self._statement(function.syntax.body, is_last=True):
            raise UntranslatableError
        self._land(self.exits)
        assert self._result
        self.result: Register = self._result
        self.result.type = function.returns or self.result.type

    def _statement(self, syntax: ast.Syntax, is_last: bool = False) -> bool:
        """Whether it always returns."""
        match syntax:
            case ast.Block(_, statements):
                return any(self._statement(each, is_last and each is statements[-1]) for each in statements)
            case ast.Return(_, value) if value:
                return self._return(self._expression(value))
            case ast.If(_, condition, then, otherwise):
                return self._if(self._expression(condition), then, otherwise, is_last)
            case ast.For():
                return self._for(syntax)
            case ast.While(_, condition, body):
                self._region(lambda: self._loop(lambda: self._expression(condition), body, lambda: None))
            case ast.Break() | ast.Next():
                (self.breaks if isinstance(syntax, ast.Break) else self.nexts).append(self._jump())
            case ast.Assignment(_, "<-" | "=" | ":=", target, value):
                self._store(target, self._expression(value))
            case ast.Assignment(_, "+=" | "-=" | "*=" | "/=" as operator, target, value):
                self._store(target, self._operate(operator[0], self._expression(target), self._expression(value)))
            case ast.Increment(_, target, step):
                self._store(target, self._operate("+", self._expression(target), Value(step, type_of(step))))
            case _ if is_last:
                return self._return(self._expression(syntax))
            case _:
                self._expression(syntax)
        return False

    def _return(self, result: Typed) -> bool:
        self._result = self._result or Register(result.value, result.type)
        self._result.type = common(self._result.type, result.type)
        self._copy(result, self._result)
        self.exits.append(self._jump())
        return True

    def _if(self, condition: Typed, then: ast.Syntax, otherwise: ast.Syntax | None, is_last: bool) -> bool:
        if not isinstance(condition, Node):
            branch = then if condition.value else otherwise
            return branch is not None and self._statement(branch, is_last)

        def branches() -> bool:
            skip = self._jump(condition)
            returns, leave = self._statement(then, is_last), self._jump()
            self._land([skip])
            returns &= otherwise is not None and self._statement(otherwise, is_last)
            self._land([leave])
            return returns

        return bool(self._region(branches))

    def _for(self, syntax: ast.For) -> bool:
        name, body = syntax.variable, syntax.body
        if isinstance(syntax.values, ast.Operation) and syntax.values.operator == ":":
            first, last = map(self._expression, syntax.values.operands)
            if isinstance(first, Node) or isinstance(last, Node):
                self._count(name, body, first, last, lambda counter: counter)
                return False
            vector = self._operate(":", first, last)
        else:
            vector = self._expression(syntax.values)
        if not vector.type.element:
            raise UntranslatableError
        size = len(vector.value)
        if size > MOST_UNROLLED or any(isinstance(each, ast.Break | ast.Next) for each in walk(body)):
            if size:
                self._count(name, body, Value(1, NATURAL), Value(size, NATURAL), lambda at: self._element(vector, at))
            return False
        for index in range(1, size + 1):
            self.variables[name, 0] = self._element(vector, Value(index, NATURAL))
            if self._statement(body):
                return True
        return False

    def _count(self, name: str, body: ast.Syntax, first: Typed, last: Typed, pick: Callable[[Typed], Typed]) -> None:
        counter = self._copy(first, Register(1, common(common(first.type, last.type), NATURAL)))
        step = self._compute(Call(_direction, as_node(first), as_node(last)), INTEGER)
        end = self._operate("+", last, step)

        def goes_on() -> Typed:
            return self._operate("!=", counter, end)

        def enter() -> None:
            self._assign(name, pick(counter))

        self._region(
            lambda: self._loop(goes_on, body, lambda: self._copy(self._operate("+", counter, step), counter), enter)
        )

    def _loop(
        self,
        condition: Callable[[], Typed],
        body: ast.Syntax,
        advance: Callable[[], object],
        enter: Callable[[], None] = lambda: None,
    ) -> None:
        around, top = (self.breaks, self.nexts), len(self.code)
        self.breaks, self.nexts = [self._jump(as_node(condition()))], []
        enter()
        self._statement(body)
        self._land(self.nexts)
        advance()
        self._jump().to = top
        self._land(self.breaks)
        self.breaks, self.nexts = around

    def _region(self, emit: Callable[[], Any]) -> Any:
        """Emit code that may run any number of times; again and again, until its registers' types have settled."""
        if self.registers is not None:
            return emit()
        self.registers, start, before = {}, len(self.code), dict(self.variables)
        while True:
            known = {key: register.type for key, register in self.registers.items()}
            del self.code[start:]
            self.variables = before | self.registers
            for key in filter(before.__contains__, self.registers):
                self._copy(before[key], self.registers[key])
            outcome = emit()
            if known == {key: register.type for key, register in self.registers.items()}:
                self.registers = None
                return outcome

    def _store(self, target: ast.Syntax, value: Typed) -> None:
        if isinstance(target, ast.Name):
            self._assign(target.name, value)
        elif isinstance(target, ast.Index) and isinstance(target.vector, ast.Name):
            if isinstance(index := self._expression(target.index), Node) or index.value < 1:
                raise UntranslatableError
            self._set((target.vector.name, int(index.value)), value)
        else:
            raise UntranslatableError

    def _assign(self, name: str, value: Typed) -> None:
        if name not in self.vectors:
            self._set((name, 0), value)
        elif not value.type.element or (name, len(value.value) + 1) in self.variables:
            raise UntranslatableError
        else:
            for index in range(1, len(value.value) + 1):
                self._set((name, index), self._element(value, Value(index, NATURAL)))

    def _set(self, key: Key, value: Typed) -> None:
        if self.registers is not None:
            former = self.variables.get(key, value)
            register = self.registers.setdefault(key, Register(value.value, value.type))
            register.type = common(common(register.type, value.type), former.type)
            value = self._copy(value, register)
        self.variables[key] = value

    def _expression(self, syntax: ast.Syntax) -> Typed:
        match syntax:
            case ast.Literal(_, value):
                return Value(value, type_of(value))
            case ast.Name(_, name) if name in self.vectors:
                count = sum(key[0] == name for key in self.variables)
                return self._vector([self._read((name, index)) for index in range(1, count + 1)])
            case ast.Name(_, name):
                return self._read((name, 0))
            case ast.Index(_, vector, position):
                index = self._expression(position)
                if isinstance(vector, ast.Name) and vector.name in self.vectors and not isinstance(index, Node):
                    return self._read((vector.name, index.value))
                return self._element(self._expression(vector), index)
            case ast.VectorLiteral(_, elements):
                return self._vector([self._expression(each) for each in elements])
            case ast.Call(_, "v", arguments):
                return self._vector([self._expression(each.value) for each in arguments])
            case ast.Operation(_, operator, operands):
                return self._operate(operator, *map(self._expression, operands))
            case ast.Call(_, name, arguments):
                site = self.workspace.site(name, tuple(each.label for each in arguments))
                return self._call(site, [self._expression(each.value) for each in arguments])
            case ast.MethodCall(_, receiver, name, arguments):
                site = self.workspace.site(name, (None, *(each.label for each in arguments)), is_method=True)
                return self._call(site, [self._expression(each) for each in (receiver, *(a.value for a in arguments))])
        raise UntranslatableError

    def _read(self, key: Key) -> Typed:
        if found := self.variables.get(key) or (not key[1] and self.outer.get(key[0])):
            return found
        raise UntranslatableError

    def _operate(self, operator: str, *operands: Typed) -> Typed:
        return self._call(self.workspace.site(operator, (None,) * len(operands)), list(operands))

    def _call(self, site: CallSite, arguments: list[Typed]) -> Typed:
        """A function's own variables narrow by value, so here any number is taken to suit."""
        hopeful = [
            Value(1 if isinstance(each, Node) and each.type.dtype else each.value, each.type) for each in arguments
        ]
        applied = site.resolve(hopeful)
        if applied.builtin.role != "function":
            raise UntranslatableError
        if not isinstance(applied, Applied):
            return _Body(applied.match, arguments, self.outer, self.code, self.depth + 1).result
        if not any(isinstance(each, Node) for each in arguments):
            return applied.run(arguments)
        nodes = [as_node(each) for each in arguments]
        changing = {each for each in arguments if isinstance(each, Node)}
        call = applied.stage(Node(None, ANY, None, nodes), changing.__contains__)
        if call is None or call.heavy or applied.type is None:
            raise UntranslatableError
        return self._compute(call, applied.type)

    def _element(self, vector: Typed, index: Typed) -> Typed:
        if not vector.type.element or not index.type.dtype:
            raise UntranslatableError
        if isinstance(vector, Node) or isinstance(index, Node):
            return self._compute(Choice(as_node(vector), as_node(index)), vector.type.element)
        return Value(element := element_at(vector.value, index.value), type_of(element))

    def _vector(self, elements: list[Typed]) -> Typed:
        kind = vector_of([element.type for element in elements])
        if any(isinstance(element, Node) for element in elements):
            return self._compute(Stack(*map(as_node, elements)), kind)
        return Value(kind.cast([element.value for element in elements]), kind)

    def _as(self, value: Typed, kind: Type) -> Typed:
        if not isinstance(value, Node):
            return Value(kind.cast(value.value), kind)
        return self._copy(value, Register(value.value, kind)) if kind.dtype else value

    def _compute(self, call: Call[Any], kind: Type) -> Register:
        if len(self.code) > LONGEST_CODE:
            raise UntranslatableError
        self.code.append(Compute(call, register := Register(None if kind.dtype else kind.cast(call.value), kind)))
        return register

    def _copy(self, value: Typed, register: Register) -> Register:
        shapes = [[field.shape for field in fields_of(each.value) or ()] for each in (value, register)]
        if not shapes[0] or shapes[0] != shapes[1]:
            raise UntranslatableError
        self.code.append(Compute(Copy(as_node(value)), register))
        return register

    def _jump(self, unless: Any = 0) -> Jump:
        self.code.append(jump := Jump(unless))
        return jump

    def _land(self, jumps: list[Jump]) -> None:
        for jump in jumps:
            jump.to = len(self.code)
