"""Help pages, made from the declarations."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace

from revlite.errors import RevError, Source, nearest
from revlite.graph.annotations import String
from revlite.graph.types import ANY, Type, cost
from revlite.language.declare import Builtin, Registry, procedure
from revlite.language.workspace import Workspace
from revlite.syntax.parser import parse

WIDTH = 100
MOST_FOUND = 40
OVERVIEW = """\
A model is made of variables:
  n <- 100                    a constant
  p ~ dnBeta(1, 1)            a stochastic variable
  odds := p / (1 - p)         a deterministic one, which follows p
  k ~ dnBinomial(n, p)
  k.clamp(63)                 data

To sample its posterior:
  mymcmc = mcmc(model(p), [mnModel(filename="coin.log", printgen=10)])
  mymcmc.run(generations=20000)

To find your way:
  ?dnBeta                     a function, method, type or keyword
  help.search("gamma")        all that mentions a word
  explain(odds), ls()         your own variables
  Tab                         completes; distributions start with dn, moves with mv, monitors with mn
  saveHistory("coin.Rev")     keeps what has worked
  q()                         leaves"""
KEYWORDS = {
    ("if", "else"): 'Chooses once. Under :=, ifelse() keeps choosing.\n  if (x > 0) { print("up") } else { x <- 0 }',
    ("for", "in"): "Runs its body for each element of a vector.\n  for (i in 1:5) { x[i] ~ dnNormal(0, 1) }",
    ("while",): "Runs its body while a condition holds.\n  while (x < 100) { x *= 2 }",
    ("break", "next"): "break leaves the innermost loop, and next starts its next turn.",
    ("function", "return"): "Defines a function. Types and defaults may be left out. Under :=, a call is one node.\n"
    "  function Real line(Real x, Real slope=2) { return slope * x }",
    ("procedure",): "Defines a function that runs once, for its effects, and never becomes a node.\n"
    '  procedure greet(name) { print("Hello, " + name) }',
}


@procedure("help", example='help("dnNormal")\n?clamp')
def show_help(workspace: Workspace, topic: String = "") -> None:
    """Describes a function, method, type or keyword. `?name` is the same. With no topic, gives an overview."""
    workspace.sink.out(page(workspace, topic))


@procedure("help.search", example='help.search("normal")')
def search_help(workspace: Workspace, text: String) -> None:
    """Lists the built-ins whose names, arguments or descriptions hold all these words, in any letter case."""
    wanted = text.lower().split()
    by_name, by_text = dict[str, str](), dict[str, str]()
    for builtin in documented(workspace.registry.builtins):
        names = " ".join(builtin.names).lower()
        about = " ".join([names, builtin.doc, *(parameter.label for parameter in builtin.parameters)]).lower()
        if all(word in about for word in wanted):
            found = by_name if all(word in names for word in wanted) else by_text
            found.setdefault("." * builtin.is_method + builtin.name, summary(builtin))
    rows = list((dict(sorted(by_name.items())) | dict(sorted(by_text.items()))).items())
    lines = _table(rows[:MOST_FOUND]) or [f"Nothing mentions '{text}'."]
    if len(rows) > MOST_FOUND:
        lines.append(f"and {len(rows) - MOST_FOUND} more. Add a word to narrow the search.")
    workspace.sink.out("\n".join(lines))


def page(workspace: Workspace, topic: str) -> str:
    registry = workspace.registry
    if not topic:
        return OVERVIEW
    name = topic if topic in registry.functions else topic.rpartition(".")[2]  # as in ?x.clamp
    sections = [each.doc for each in workspace.functions.get(name, ())]
    if name == topic and name in registry.functions:
        sections.append(_entry(documented(registry.functions[name]) or registry.functions[name]))
    if name in registry.methods:
        sections.append(_entry(registry.methods[name]))
    if name in Type.by_name:
        sections.append(_type_entry(registry, Type.by_name[name]))
    sections += [text for keywords, text in KEYWORDS.items() if name in keywords]
    if sections:
        return "\n\n".join(sections)
    if node := workspace.variables.get(name):
        return f"{name} is a variable, which explain({name}) describes.\n\n{_type_entry(registry, node.type)}"
    if name in registry.unsupported():
        raise RevError(f"RevBayes's '{name}' is not supported yet.")
    hint = nearest(name, [*registry.functions, *registry.methods, *Type.by_name])
    raise RevError(f"There is no help on '{topic}'." + (hint or f' Try help.search("{name}").'))


def is_named(name: str) -> bool:
    """Whether this is a name, and not an operator."""
    return name[0].isalpha()


def documented(builtins: Iterable[Builtin]) -> list[Builtin]:
    """Those that have names, without their operator forms."""
    names = {builtin: tuple(filter(is_named, builtin.names)) for builtin in builtins}
    return [each if own == each.names else replace(each, names=own) for each, own in names.items() if own]


def summary(builtin: Builtin) -> str:
    """The first sentence of the description."""
    return " ".join(builtin.doc.split()).partition(". ")[0].removesuffix(".") + "."


def usage(builtin: Builtin) -> str:
    receiver = "|".join(map(str, builtin.parameters[0].types)) if builtin.is_method else ""
    if builtin.is_method and builtin.parameters[0].takes == "stochastic":
        receiver = "variable" if builtin.parameters[0].types == (ANY,) else receiver
    result = builtin.declared_result if builtin.role == "function" and not builtin.result else None
    text = f"{receiver}{builtin}" + (f" -> {result}" if result else "")
    unbroken = text.replace(" ", "\0").replace(",\0", ", ")  # so that lines break only between parameters
    lines = textwrap.wrap(unbroken, WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def aliases(overloads: Sequence[Builtin]) -> list[str]:
    return distinct(name for builtin in overloads for name in builtin.names[1:])


def examples(overloads: Sequence[Builtin]) -> str:
    """One that has a long line is laid out with a statement to each line."""

    def laid_out(text: str) -> str:
        if max(map(len, text.splitlines())) < WIDTH - 20:
            return text
        return "\n".join(statement.span.text for statement in parse(Source("example", text)))

    return "\n\n".join(map(laid_out, distinct(builtin.example for builtin in overloads)))


def distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]


def methods_for(registry: Registry, kind: Type) -> dict[str, list[Builtin]]:
    """The methods that every value of a type has."""

    def suits(builtin: Builtin) -> bool:
        receiver = builtin.parameters[0]
        return receiver.takes != "stochastic" and any(cost(kind, wanted) is not None for wanted in receiver.types)

    suited = {name: list(filter(suits, registry.methods[name])) for name in sorted(filter(is_named, registry.methods))}
    return {name: overloads for name, overloads in suited.items() if overloads}


def _entry(overloads: Sequence[Builtin]) -> str:
    parts = []
    for doc in distinct(builtin.doc for builtin in overloads):
        parts += distinct(usage(builtin) for builtin in overloads if builtin.doc == doc)
        paragraphs = (textwrap.fill(paragraph, WIDTH - 2) for paragraph in doc.split("\n\n"))
        parts.append(textwrap.indent("\n\n".join(paragraphs), "  ") + "\n")
    if others := aliases(overloads):
        parts.append(f"Also called: {', '.join(others)}")
    if shown := examples(overloads):
        parts.append("Example:\n" + textwrap.indent(shown, "  "))
    return "\n".join(parts)


def _type_entry(registry: Registry, kind: Type) -> str:
    methods = _table([(f"  .{name}()", summary(found[0])) for name, found in methods_for(registry, kind).items()])
    parent = f", a kind of {kind.parent}" if kind.parent and kind.parent is not ANY else ""
    return "\n".join([f"{kind} is a type{parent}." + " Its methods:" * bool(methods), *methods])


def _table(rows: Sequence[tuple[str, str]]) -> list[str]:
    width = max((len(name) for name, _ in rows), default=0)
    return [
        f"{name:{width}}  {textwrap.shorten(text, max(40, WIDTH - width), break_on_hyphens=False, placeholder=' ...')}"
        for name, text in rows
    ]
