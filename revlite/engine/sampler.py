"""A model and its moves, lowered and ready to run."""

from collections.abc import Sequence

import numpy as np

from revlite.engine import driver, plans
from revlite.engine.gauges import new_gauges
from revlite.engine.instructions import LIKELIHOOD, PRIOR
from revlite.engine.linking import Linker
from revlite.engine.lowering import Lowering
from revlite.engine.moves import LoweredMove
from revlite.engine.proposal import POSTERIOR, Proposal
from revlite.engine.samples import Samples
from revlite.engine.schedule import schedule
from revlite.engine.slots import Slot, fields_of
from revlite.errors import RevError
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.jit import Bound, IntMatrix, Ints, Rng, Vector
from revlite.jit.memory import RESIZED, WORD

RECORD_WORDS = 1 << 18


class Sampler:
    """All of the state is in arrays: the slots, `steps` (sizes), the moves' `State`, `tables`, and the generator."""

    def __init__(
        self, model: Model, proposals: Sequence[Proposal], watched: Sequence[AnyNode], rng: Rng, order: str = "random"
    ) -> None:
        self.proposals = proposals
        self.moved = list(dict.fromkeys(node for proposal in proposals for node in proposal.nodes))
        if formless := [node for node in self.moved if fields_of(node.value) is None]:
            raise RevError(f"No move can change '{formless[0]}', which is a {formless[0].type}.")
        self.lowering = lowering = Lowering(model, self.moved, [proposal.call for proposal in proposals], rng)
        self.steps = np.array([proposal.step.size if proposal.step else np.nan for proposal in proposals])
        self._evaluator = np.zeros(2, np.int64)  # the task of `driver.evaluate`, once there are tables
        densities = self._lower_densities(model)
        inputs = lowering.inputs_of(watched)
        moves = [
            LoweredMove(each, lowering, self.steps[at : at + 1], self._evaluator) for at, each in enumerate(proposals)
        ]
        lowering.finish()
        self.linker = self._link(densities, moves, list(inputs.values()))
        self.tables = self.linker.tables()
        if any(each is POSTERIOR for proposal in proposals for each in proposal.call.operands):
            self._evaluate = Bound(driver.evaluate, self.tables)
            self._evaluator[:] = self._evaluate.arrays
        ends = driver.RECORD_HEADER + np.cumsum([0, *(slot.size for slot in inputs.values())])
        self.columns = {node: slice(*ends[at : at + 2]) for at, node in enumerate(inputs)}
        self.recorder = driver.Recorder(
            periods=np.zeros(0, np.int64),
            densities=_pairs([(s.address + w * WORD, role) for s, role in densities for w in range(s.size)]),
            watched=_pairs([(slot.address, slot.size) for slot in inputs.values()]),
            records=np.zeros((1 + RECORD_WORDS // ends[-1], ends[-1])),
        )
        self.work = self.linker.work()[: len(proposals)] + [proposal.work for proposal in proposals]
        measured = np.array([order == "random" and each.is_automatic for each in proposals], bool) & (self.work > 0)
        self.gauges = new_gauges(proposals, measured, lowering.slots)
        self.boosts, self._kind = np.ones(len(proposals)), order  # factors of the weights
        self.schedule = schedule(self.weights, order)
        self._order, self._rng = np.zeros(3, np.int64), rng
        self.record_every([])

    @property
    def generation(self) -> int:
        return self.tables.counters.item(driver.GENERATION)

    @generation.setter
    def generation(self, generation: int) -> None:
        self.tables.counters[driver.GENERATION] = generation

    @property
    def proposal(self) -> int:
        """How many of this generation's proposals have been made."""
        return int(self.tables.counters[driver.PROPOSAL])

    @proposal.setter
    def proposal(self, count: int) -> None:
        self.tables.counters[driver.PROPOSAL] = count

    @property
    def counts(self) -> np.ndarray:
        """A view of each move's tries and acceptances."""
        return self.tables.moves[: len(self.proposals), driver.TRIED :]

    @property
    def weights(self) -> Vector:
        """A fixed order rounds them, and must not lose an automatic move by that."""
        least = [self._kind == "sequential" and each.adapts and each.weight > 0 for each in self.proposals]
        return np.maximum(self.boosts * [each.weight for each in self.proposals], least)

    def reschedule(self) -> None:
        """After the `boosts` have changed. Only a move that is measured can have one."""
        self.boosts[np.diff(self.gauges.starts) == 0] = 1
        for array, new in zip(self.schedule, schedule(self.weights, self._kind), strict=True):
            array[:] = new

    def heat(self, prior: float, likelihood: float) -> None:
        self.tables.heats[PRIOR], self.tables.heats[LIKELIHOOD] = prior, likelihood

    def record_every(self, periods: Sequence[int]) -> None:
        self.recorder = self.recorder._replace(periods=np.array(sorted(set(periods)), np.int64))
        self._drive = self.driven_by(self._order)

    def driven_by(self, order: Ints) -> Bound:
        """The driver, for compiled code that gives it orders. `sample` then takes the records and reports a fault."""
        return Bound(driver.drive, self.tables, self.schedule, self.gauges, self.recorder, self._rng, order)

    def start(self) -> bool:
        """Compute everything from the values that the model had. Whether their density is positive."""
        return self._obey(driver.START) and bool(np.isfinite(self.now().records[0, : driver.RECORD_HEADER]).all())

    def now(self) -> Samples:
        """A record of the present state."""
        self._obey(driver.RECORD)
        return self._take_records()

    def sample(self, last: int, proposals: int) -> Samples:
        """Run up to generation `last`, but for at most so many proposals. Where it pauses does not affect the chain."""
        self._order[1], self._order[2] = last, proposals
        self._obey(driver.SAMPLE)
        return self._take_records()

    def update_model(self) -> None:
        """Give the model's stochastic nodes the chain's present values."""
        for node, slot in self.lowering.slots.items():
            if node.is_stochastic or not node.rule:
                node.put(slot.read())

    def _take_records(self) -> Samples:
        count, self.tables.counters[driver.RECORDED] = self.tables.counters[driver.RECORDED], 0
        return Samples(self, self.recorder.records[:count].copy())

    def _obey(self, command: int) -> bool:
        self._order[0] = command
        answer = self._drive()
        if self.tables.counters.item(driver.FAULT) == driver.NO_FAULT:
            return bool(answer)
        fault, step = self.tables.counters[[driver.FAULT, driver.FAULTY_STEP]]
        self.tables.counters[[driver.FAULT, driver.RECORDED]] = driver.NO_FAULT, 0
        failure, self.lowering.failure = self.lowering.failure, None
        raise failure or _explained(fault, self.linker.owner_of(step))

    def _lower_densities(self, model: Model) -> list[tuple[Slot, int]]:
        densities = []
        for node in model.stochastic:
            if node not in model.ignored:
                result = self.lowering.density(node)
                slot = result if isinstance(result, Slot) else self.lowering.assembler.heap.slot(result)
                densities.append((slot, LIKELIHOOD if node.clamped else PRIOR))
        return densities

    def _link(self, densities: list[tuple[Slot, int]], moves: list[LoweredMove], watched: list[Slot]) -> Linker:
        linker, everything = Linker(self.lowering.assembler), self.lowering.assembler.emitted
        plans.connect(everything)
        for slot, role in densities:
            for writer in slot.writers:
                writer.role = role
        stochastic = [slot for node, slot in self.lowering.slots.items() if node.is_stochastic]
        read_by_moves = [slot for move in moves for each in move.own for slot in each.reads]
        active = plans.needed_for([*(slot for slot, _ in densities), *stochastic, *read_by_moves])
        planner, known = plans.Planner(active), dict[tuple[Slot, ...], plans.Plan]()
        for move in moves:
            for rank, instruction in enumerate([*move.own, *move.splits], -len(move.own) - len(move.splits)):
                instruction.rank = rank
            if (key := tuple(move.targets)) not in known:
                known[key] = planner.plan(move.splits, move.changed)
            linker.add_move(plans.Plan(move.own[:-1]), move.own[-1], move.targets, known[key])
        linker.add_move(plans.Plan([]), None, [], plans.Plan(plans.needed_for(watched) - active))
        linker.add_move(plans.Plan([]), None, [], plans.Plan(everything))
        return linker


def _pairs(rows: list[tuple[int, int]]) -> IntMatrix:
    return np.array(rows, np.int64).reshape(-1, 2)


def _explained(fault: int, node: AnyNode | None) -> Exception:
    if node is None or fault not in (RESIZED, driver.CYCLE):
        return RuntimeError(f"the kernel for {node} raised an exception")
    if fault == driver.CYCLE:
        return RevError(f"During the run, '{node}' came to depend on itself.", node.span)
    return RevError(
        f"During the run, '{node}' had an index out of range, changed its size or looped for ever.", node.span
    )
