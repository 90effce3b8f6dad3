"""Monitors, and how to declare one."""

import functools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, TypeVar

from revlite import __version__
from revlite.errors import RevError
from revlite.graph.annotations import Bool, IntegerPos, String
from revlite.graph.node import AnyNode, Node
from revlite.inference.deferred import Added
from revlite.inference.monitors import DENSITIES, MONITOR, Monitor, Screen, Setting, Table, Writer, variables_of
from revlite.language.declare import Builtin, update
from revlite.language.signature import Also, parameters_of

F = TypeVar("F", bound=Callable[..., Writer])
Separator = Annotated[String, Also("delimiter")]
Format = Literal["separator"]


def monitor(*names: str, example: str) -> Callable[[F], F]:
    """The function runs once for each chain, with that chain's nodes. With a keyword `added` it takes `addVariable`."""

    def attach(build: F) -> F:
        def make(*arguments: Any, **keywords: Any) -> Monitor:
            return Monitor(names[0], build, arguments, keywords)

        signature = functools.partial(_parameters, build)
        builtin = Builtin(
            names, make, "monitor", example, result=lambda *_: MONITOR, signature=signature, doc=build.__doc__ or ""
        )
        vars(build).setdefault("declarations", []).append(builtin)
        return build

    return attach


def _parameters(build: Callable[..., Writer]) -> list[Any]:
    return [parameter for parameter in parameters_of(build) if parameter.name != "added"]


def chosen_densities(posterior: bool, likelihood: bool, prior: bool) -> list[str]:
    return [name for name, is_chosen in zip(DENSITIES, (posterior, likelihood, prior), strict=True) if is_chosen]


def version_comment(version: bool) -> str:
    return f"# revlite {__version__}\n" * version


def _by_name(nodes: Sequence[AnyNode], added: Added) -> list[AnyNode]:
    every = dict.fromkeys([*nodes, *(node for (node,) in added)])
    return sorted(every, key=lambda node: (str(node).lower(), str(node)))


def checked_filename(filename: str, separator: str = "\t") -> str:
    if not filename or not separator:
        raise RevError("A monitor's filename and separator cannot be empty.")
    return filename


class _ModelTable(Table):
    only_stochastic = False
    exclude: Sequence[str] = ()

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self.nodes = [
            node
            for node in variables_of(setting.model)
            if (node.is_stochastic or not self.only_stochastic)
            and node.name not in self.exclude
            and node.name.partition("[")[0] not in self.exclude
        ]


@monitor("mnModel", example='monitors = [mnModel(filename="output/run.log", printgen=10)]')
def model_monitor(
    filename: String,
    posterior: Bool = True,
    likelihood: Bool = True,
    prior: Bool = True,
    stochasticOnly: Bool = False,
    exclude: list[String] | None = None,
    append: Bool = False,
    printgen: IntegerPos = 1,
    separator: Separator = "\t",
    version: Bool = False,
    format: Format = "separator",
) -> Writer:
    """Logs every named number of the model that is neither constant nor clamped, in a table that Tracer reads."""
    densities = chosen_densities(posterior, likelihood, prior)
    table = _ModelTable(
        [], densities, printgen, checked_filename(filename, separator), append, separator, version_comment(version)
    )
    table.only_stochastic, table.exclude = stochasticOnly, exclude or ()
    return table


@monitor("mnFile", "mnProbability", example='x ~ dnNormal(0, 1); monitors = [mnFile(x, filename="output/x.log")]')
def file_monitor(
    *variables: Node[Any],
    filename: String,
    posterior: Bool = True,
    likelihood: Bool = True,
    prior: Bool = True,
    append: Bool = False,
    printgen: IntegerPos = 1,
    separator: Separator = "\t",
    version: Bool = False,
    format: Format = "separator",
    added: Added = (),
) -> Writer:
    """Logs the given variables, sorted by name. A tree is logged as Newick."""
    nodes, densities = _by_name(variables, added), chosen_densities(posterior, likelihood, prior)
    return Table(
        nodes, densities, printgen, checked_filename(filename, separator), append, separator, version_comment(version)
    )


@monitor("mnScreen", example="x ~ dnNormal(0, 1); monitors = [mnScreen(x, printgen=1000)]")
def screen_monitor(
    *variables: Node[Any],
    printgen: IntegerPos = 1,
    posterior: Bool = True,
    likelihood: Bool = True,
    prior: Bool = True,
    added: Added = (),
) -> Writer:
    """Prints the given variables as the run goes on."""
    return Screen(_by_name(variables, added), chosen_densities(posterior, likelihood, prior), printgen)


@update("addVariable", links=True, example="x ~ dnNormal(0, 1); screen = mnScreen(); screen.addVariable(x)")
def add_to_monitor(monitor: Monitor, x: Node[Any]) -> Monitor:
    """Adds a variable to those that the monitor logs."""
    if not monitor.takes_additions:
        raise RevError(f"{monitor.name} takes no further variables.")
    return monitor.adding(x)
