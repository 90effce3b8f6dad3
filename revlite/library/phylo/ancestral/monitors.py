"""Monitors that draw ancestral states and character maps."""

import numpy as np

from revlite.engine.samples import Samples
from revlite.errors import RevError
from revlite.graph.annotations import Bool, IntegerPos, String
from revlite.graph.node import Node
from revlite.inference.monitors import Table, Writer
from revlite.language.signature import Stochastic
from revlite.library.general.tables import Separator
from revlite.library.monitors import checked_filename, monitor, version_comment
from revlite.library.phylo.examples import CHARACTERS
from revlite.library.phylo.substitution.ctmc import DataType
from revlite.library.phylo.substitution.sites import ctmc_of, posterior_of
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import alphabet_named
from revlite.phylo.ancestral.draws import draw_states
from revlite.phylo.ancestral.histories import draw_histories
from revlite.phylo.ancestral.maps import history_texts, simmap
from revlite.phylo.tree import Tree

BARRED = "?"  # the state of a character that the coding leaves out


class _Draws(Table):
    """A table with one draw given the data for each sample of the parameters."""

    def __init__(
        self, ctmc: Stochastic[Alignment], filename: str, printgen: int, append: bool, separator: str, version: bool
    ) -> None:
        filename, comment = checked_filename(filename, separator), version_comment(version)
        super().__init__([ctmc, ctmc.parents[0]], (), printgen, filename, append, separator, comment)
        self.ctmc, self.tree = ctmc, ctmc_of(ctmc).tree
        if not ctmc.value.n_characters:
            raise RevError(f"'{ctmc}' has no characters to reconstruct. Clamp it to the data first.")

    def draw(self) -> list[str]:
        raise NotImplementedError

    def rows(self, samples: Samples) -> str:
        return "".join([self._line([str(generation), *self.draw()]) for generation in samples.visit()])


class _States(_Draws):
    symbols: list[str]
    first_node: int
    with_starts: bool

    def titles(self) -> list[str]:
        ends = ("start", "end") if self.with_starts else ("end",)
        return [f"{end}_{node + 1}" for node in range(self.first_node, self.tree.value.n_nodes) for end in ends]

    def draw(self) -> list[str]:
        posterior = posterior_of(self.ctmc)
        patterns, parents = posterior.work.patterns.of_site, posterior.tree.parent
        states = np.full((len(parents), len(patterns)), -1)
        states[:, patterns >= 0] = draw_states(self.setting.rng, posterior, patterns[patterns >= 0])[1]
        cells = list(map(",".join, np.array([*self.symbols, BARRED], object)[states].tolist()))
        if not self.with_starts:
            return cells[self.first_node :]
        above = [*parents[:-1].tolist(), len(parents) - 1]
        return [cells[at] for node in range(self.first_node, len(cells)) for at in (above[node], node)]


class _Maps(_Draws):
    symbols: list[str]
    pattern: int
    with_simmap: bool
    youngest_first: bool

    def titles(self) -> list[str]:
        return [str(node + 1) for node in range(self.tree.value.n_nodes)] + ["simmap"] * self.with_simmap

    def draw(self) -> list[str]:
        tree = self.tree.value
        root, histories = draw_histories(self.setting.rng, posterior_of(self.ctmc), self.pattern)
        cells = history_texts(histories, tree.arrays.length[:-1], self.symbols, self.youngest_first)
        return [*cells, f"{{{self.symbols[root]},0}}", *([simmap(tree, cells)] if self.with_simmap else [])]


def _symbols(ctmc: Stochastic[Alignment], kind: str | None) -> list[str]:
    """Those of the data, unless another `kind` is asked for or the model has more states."""
    law, own = ctmc_of(ctmc), ctmc.value.alphabet
    count = law.alphabet.n_states
    asked = alphabet_named(kind, count) if kind else own if own.n_states >= count else law.alphabet
    if kind and asked.n_states != count:
        raise RevError(f"""'{ctmc}' has {count} states, but type="{kind}" has {asked.n_states}.""")
    return list((own if own.name == asked.name and own.n_states >= count else asked).symbols[:count])


def _check_tree(tree: Node[Tree], ctmc: Stochastic[Alignment]) -> None:
    given, own = tree.value, ctmc_of(ctmc).tree.value
    if given.names != own.names or not np.array_equal(given.arrays.parent, own.arrays.parent):
        raise RevError(f"'{tree}' is not the tree that '{ctmc}' evolves on, so their nodes do not match.")


@monitor(
    "mnJointConditionalAncestralState",
    example=CHARACTERS + 'monitors = [mnJointConditionalAncestralState(tree, traits, filename="states.log")]',
)
def joint_states_monitor(
    tree: Node[Tree],
    ctmc: Stochastic[Alignment],
    type: DataType | None = None,
    withTips: Bool = True,
    withStartStates: Bool = True,
    *,
    filename: String,
    append: Bool = False,
    printgen: IntegerPos = 1,
    separator: Separator = "\t",
    version: Bool = False,
) -> Writer:
    """Logs a joint draw of the states of all characters at all nodes, given the data.

    The column `end_i` holds the states at node i, and `start_i` those at the top of its branch. Unscored and ambiguous
    tips are drawn too. `type` chooses the symbols. `ancestralStateTree` summarises the log.
    """
    _check_tree(tree, ctmc)
    table = _States(ctmc, filename, printgen, append, separator, version)
    table.symbols, table.with_starts = _symbols(ctmc, type), withStartStates
    table.first_node = 0 if withTips else tree.value.n_tips
    return table


@monitor("mnAncestralState", example=CHARACTERS + 'monitors = [mnAncestralState(tree, traits, filename="states.log")]')
def states_monitor(
    tree: Node[Tree],
    ctmc: Stochastic[Alignment],
    type: DataType | None = None,
    *,
    filename: String,
    append: Bool = False,
    printgen: IntegerPos = 1,
    separator: Separator = "\t",
    version: Bool = False,
) -> Writer:
    """Logs the states at all nodes: `mnJointConditionalAncestralState` with tips, and without start states."""
    return joint_states_monitor(
        tree,
        ctmc,
        type,
        withStartStates=False,
        filename=filename,
        append=append,
        printgen=printgen,
        separator=separator,
        version=version,
    )


@monitor(
    "mnStochasticCharacterMap",
    example=CHARACTERS + 'monitors = [mnStochasticCharacterMap(traits, filename="maps.log")]',
)
def character_map_monitor(
    ctmc: Stochastic[Alignment],
    include_simmap: Bool = True,
    use_simmap_default: Bool = True,
    index: IntegerPos = 1,
    *,
    filename: String,
    append: Bool = False,
    printgen: IntegerPos = 1,
    separator: Separator = "\t",
    version: Bool = False,
) -> Writer:
    """Logs a draw of the whole history of character `index`, given the data.

    Column i holds the branch above node i as {state,time:state,time}, youngest piece first, or oldest first with
    `use_simmap_default=FALSE`. `include_simmap` adds the whole tree in that form, which phytools reads.
    """
    table = _Maps(ctmc, filename, printgen, append, separator, version)
    law = ctmc_of(ctmc)
    patterns = law.patterns(ctmc.value).of_site
    if index > len(patterns):
        raise RevError(f"There is no character {index} to map: '{ctmc}' has {len(patterns)}.")
    if patterns[index - 1] < 0:
        raise RevError(f'Character {index} cannot be mapped, since coding="{law.coding.name}" leaves it out.')
    table.symbols, table.pattern = _symbols(ctmc, None), int(patterns[index - 1])
    table.with_simmap, table.youngest_first = include_simmap, use_simmap_default
    return table
