"""Prints the reference page, in Markdown, from the declarations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from revlite.language.declare import Builtin, Registry
from revlite.library import registry
from revlite.library.help import aliases, distinct, documented, examples, usage

SECTIONS = {
    "distribution": "Distributions",
    "move": "Moves",
    "monitor": "Monitors",
    "function": "Functions",
    "procedure": "Procedures",
    "method": "Methods",
}
INTRODUCTION = """\
# Reference

Every built-in, as `?name` shows it. `make docs` generates this page from the declarations.

A parameter reads `Type label{choices}=default`. `Type~` asks for a stochastic variable, and `...` takes any number of
arguments. A function may stand under `:=`; a procedure runs once, for its effects."""


def reference(builtins: Registry) -> Iterator[str]:
    """The page's paragraphs."""
    sections: dict[str, dict[str, list[Builtin]]] = {role: defaultdict(list) for role in SECTIONS}
    for builtin in documented(builtins.builtins):
        sections["method" if builtin.is_method else builtin.role][builtin.name].append(builtin)
    yield INTRODUCTION
    for role, title in SECTIONS.items():
        yield f"## {title}"
        for name in sorted(sections[role], key=str.lower):
            yield f"### {'.' * (role == 'method')}{name}"
            yield from _entry(sections[role][name])


def _entry(overloads: Sequence[Builtin]) -> Iterator[str]:
    for doc in distinct(builtin.doc for builtin in overloads):
        yield "\n".join(["```", *distinct(usage(builtin) for builtin in overloads if builtin.doc == doc), "```"])
        yield doc.replace("](", "]\\(")  # as in x[i](...), which is no link
    if others := aliases(overloads):
        yield f"Also called {', '.join(f'`{name}`' for name in others)}."
    if shown := examples(overloads):
        yield f"```rev\n{shown}\n```"


if __name__ == "__main__":
    print(*reference(registry()), sep="\n\n")
