"""Lowers the nodes of a model to slots and instructions. Whatever no move can change is computed once, in Python."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from revlite.engine import routines
from revlite.engine.changes import classify, has_table, nodes_in, present
from revlite.engine.instructions import Assembler, Instruction, mapped_count
from revlite.engine.slots import Slot
from revlite.errors import RevError
from revlite.graph.call import RNG, Call, Choice, Copy, Stack
from revlite.graph.model import Model
from revlite.graph.node import AnyNode, Node
from revlite.graph.routine import Compute, Routine
from revlite.jit import Rng
from revlite.jit.kinds import Scalar, signature_of
from revlite.jit.memory import CHANGED, RAISED, RESIZED, UNCHANGED
from revlite.jit.rows import ENTRY, function_address


class Lowering:
    """A node gets its slot when first asked for, and its instructions at `finish`, so cycles need no special care."""

    def __init__(self, model: Model, moved: Iterable[AnyNode], proposals: Iterable[Call[Any]], rng: Rng) -> None:
        self.assembler, self.rng = Assembler(), rng
        self.slots: dict[AnyNode, Slot] = {}
        self.called_back: list[AnyNode] = []  # the nodes that only Python can compute
        self.failure: Exception | None = None  # raised in one of them
        read_by_moves = [node for call in proposals for node in nodes_in(call)]
        self.changing, self._formless = classify(model, set(moved), read_by_moves)
        self._pending: list[AnyNode] = []
        self._lowered: dict[Call[Any], Any] = {}

    def operand(self, operand: Any) -> Any:
        """A slot if the operand can change, or else its value."""
        if isinstance(operand, Call):
            if operand not in self._lowered:
                self._lowered[operand] = self._call(operand, None)
            return self._lowered[operand]
        if not isinstance(operand, Node):
            return self.rng if operand is RNG else operand
        if operand not in self.changing:
            return present(operand)
        if operand not in self.slots:
            is_number = operand.type.dtype and operand.stale
            like = operand.type.cast(0) if is_number else present(operand)
            self.slots[operand] = self.assembler.heap.slot(like)
            self._pending.append(operand)
        return self.slots[operand]

    def has_form(self, operand: Any) -> bool:
        """Whether a node, or all that a call reads, fits in slots."""
        return not any(node in self._formless for node in nodes_in(operand))

    def density(self, node: AnyNode) -> Any:
        law, start = node.parents[0], len(self.assembler.emitted)
        is_live = law not in self.changing or (law.rule and law.rule.is_live(law, self.changing.__contains__))
        if is_live and self.has_form(formula := node.law.density(node)):
            result = self.operand(formula)
        else:
            result = self.assembler.heap.slot(0.0)
            self._call_back(node, [node, law], lambda: _density(node), result)
        self._credit(node, start)
        return result

    def finish(self) -> None:
        while self._pending:
            node, start = self._pending.pop(), len(self.assembler.emitted)
            self._define(node, self.slots[node])
            self._credit(node, start)

    def inputs_of(self, nodes: Iterable[AnyNode]) -> dict[AnyNode, Slot]:
        """The slots from which Python can recompute these nodes: their own, or those of their nearest ancestors."""
        inputs, seen, pending = {}, set(), list(nodes)
        while pending:
            node = pending.pop()
            if node in self.changing and node not in seen:
                seen.add(node)
                if node in self._formless:
                    pending += node.parents
                else:
                    inputs[node] = self.operand(node)
            if node.is_stochastic and node.latent in self.changing and node.latent not in seen:
                pending.append(node.latent)
        return inputs

    def _define(self, node: AnyNode, out: Slot) -> None:
        if not node.rule:
            return
        if node.is_stochastic:
            follows = node.parents[0] in self.changing or node.latent in self.changing
            if follows and (formula := node.law.follow(node)):
                self._call(formula, out)
                reads = self.assembler.emitted[-1].reads
                reads[:] = [slot for slot in reads if slot is not out]
            return
        formula = node.rule.stage(node, self.changing.__contains__)
        if formula and self.has_form(formula) and has_table(formula):
            self._call(formula, out)
        else:
            self._call_back(node, list(node.rule.inputs(node)) + list(node.parents), lambda: _recomputed(node), out)

    def _call(self, call: Call[Any], out: Slot | None) -> Any:
        if isinstance(call, Routine):
            return self._routine(call, out)
        assembler, operands = self.assembler, [self.operand(each) for each in call.operands]
        if not any(isinstance(each, Slot) or each is self.rng for each in operands):
            if out is None:
                return call.apply(operands)
            call, operands = Copy(None), [assembler.heap.slot(call.apply(operands))]
        if isinstance(call, Stack | Choice | Copy):
            likes = [each.like if isinstance(each, Slot) else each for each in operands]
            out = out or assembler.heap.slot(call.apply([likes[0], 1] if isinstance(call, Choice) else likes))
            {Stack: assembler.stack, Choice: assembler.choose, Copy: assembler.copy}[type(call)](out, *operands)
            return out
        count = mapped_count(call.kernel, operands, call.count)
        if out is None and isinstance(signature_of(call.kernel).result, Scalar | None):
            out = assembler.heap.slot(0.0 if count is None else np.zeros(count))
        out = out or assembler.heap.slot(call.evaluate(np.random.default_rng(0)))
        instruction = assembler.call(call.kernel, operands, out, count)
        instruction.is_heavy = call.heavy
        instruction.commit, instruction.rollback = (
            assembler.task(hook.kernel, [self.operand(each) for each in hook.operands]) if hook else None
            for hook in (call.commit, call.rollback)
        )
        return out

    def _routine(self, routine: Routine, out: Slot | None) -> Slot:
        assembler, start = self.assembler, len(self.assembler.emitted)
        registers = {step.out for step in routine.code if isinstance(step, Compute)}
        self.changing |= registers
        self.slots |= {register: assembler.heap.slot(register.value) for register in registers}
        lines, starts, reads = list[list[int]](), [], list[Slot]()
        for step in routine.code:
            starts.append(len(lines))
            if isinstance(step, Compute):
                self._call(step.call, self.slots[step.out])
                for each in self.take(start):
                    lines.append([each.entry, assembler.table(each.rows), len(each.rows)])
                    reads += each.reads
            else:
                condition = self.operand(step.unless)
                reads.append(slot := condition if isinstance(condition, Slot) else assembler.heap.slot(condition))
                lines.append([0, slot.address, step.to])
        table = np.array(lines)
        jumps = table[:, routines.ENTRY] == 0
        table[jumps, routines.TARGET] = np.array([*starts, len(lines)])[table[jumps, routines.TARGET]]
        result = self.slots[routine.result]
        if out is None or result.size != out.size:
            raise RevError("A function's result changes its size from call to call.")
        instruction = assembler.call(routines.interpret, [table, result.words], out, None)
        instruction.reads, instruction.may_fail = reads, True
        for register in registers:
            del self.slots[register]
        return out

    def _call_back(self, node: AnyNode, reads: list[AnyNode], compute: Callable[[], Any], out: Slot) -> None:
        inputs = self.inputs_of(reads)

        def entry(_rows: int, _count: int) -> int:
            try:
                for source, slot in inputs.items():
                    source.put(slot.read())
                before = out.words.tobytes()
                if not out.write(compute()):
                    return RESIZED
                return UNCHANGED if before == out.words.tobytes() else CHANGED
            except Exception as error:
                self.failure = error
                return RAISED

        self.assembler.alive.append(pointer := ENTRY(entry))
        instruction = self.assembler.emit(
            function_address(pointer), [[out.address, out.size]], out, list(inputs.values())
        )
        instruction.is_heavy = instruction.may_fail = True
        self.called_back.append(node)

    def _credit(self, node: AnyNode, start: int) -> None:
        for instruction in self.assembler.emitted[start:]:
            instruction.owner = instruction.owner or node

    def take(self, start: int) -> list[Instruction]:
        """Remove the instructions emitted since `start`, for a move to run as its own."""
        taken = self.assembler.emitted[start:]
        del self.assembler.emitted[start:]
        self._lowered.clear()
        return taken


def _density(node: AnyNode) -> float:
    if node.law.size is not None and node.law.size != len(node.value):
        raise RevError(f"A run cannot change the number of elements of '{node}', so give its distribution a constant.")
    return node.law.density(node).value


def _recomputed(node: AnyNode) -> Any:
    node.invalidate()
    return node.value
