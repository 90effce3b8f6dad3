"""Finds the trees in Newick files, NEXUS files and sampler logs, and writes NEXUS files of trees."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from revlite.errors import RevError
from revlite.phylo.editing import unroot
from revlite.phylo.formats.cells import UNDECODED
from revlite.phylo.formats.statements import NEXUS_START, QUOTED_WORD, Statement, nexus_commands, statements
from revlite.phylo.newick import COMMENT, NewickError, as_time_tree, parse_newick, quote, write_newick
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import Tree

_BARE_TREE = re.compile(rf"""(?:[\s"]++|{COMMENT}|#[^\n]*+)*+(?=\()""")
_TREE_IN_ROW = re.compile(r"""^(?:[ \t,"]*+\d[^\n(]*+|[ \t"]*+)(?=\()""", re.MULTILINE)
_TREE_NAME = re.compile(rf"(?:{COMMENT}|{QUOTED_WORD}|[^=(\[])*+=")
NEXUS_END = "End;\n"


@dataclass(frozen=True, slots=True)
class TreeText:
    """A Newick string that has not been parsed yet."""

    statement: Statement
    start: int
    translation: Mapping[str, str]

    @property
    def newick(self) -> str:
        text = self.statement.text
        is_quoted_cell = text.endswith('"', 0, self.start)
        return text[self.start :].replace('""', '"') if is_quoted_cell else text[self.start :]

    def error(self, message: str, offset: int = 0) -> RevError:
        return self.statement.error(message, self.start + offset)

    def parse(self) -> Tree:
        try:
            tree = parse_newick(self.newick, self.translation)
        except NewickError as fault:
            raise self.error(fault.message, fault.offset) from None
        if garbled := next((name for name in tree.names if UNDECODED in name), None):
            raise self.error(f"The name '{garbled}' is garbled. Save the file with the UTF-8 encoding.")
        return tree


def tree_texts(file: str, lines: Iterable[str], nexus: bool = False, separator: str = "") -> Iterator[TreeText]:
    """Each tree of a text; of a table, the first in each row. `nexus` and `separator` are checked if they are given."""
    lines = iter(lines)
    head = list(islice(lines, 50))
    if NEXUS_START.search("".join(head)):
        return _nexus_trees(file, chain(head, lines))
    if nexus:
        raise RevError(f"'{file}' does not start with #NEXUS.")
    return _plain_trees(file, chain(head, lines), separator)


def _plain_trees(file: str, lines: Iterable[str], separator: str) -> Iterator[TreeText]:
    last_row = 0
    for statement in statements(file, lines):
        text = statement.text
        match = _BARE_TREE.match(text) or _TREE_IN_ROW.search(text)
        if not match and "(" not in text and ")" not in text:
            continue
        tree = TreeText(statement, match.end() if match else len(text) - len(text.lstrip()), {})
        line = statement.line_at(tree.start)
        if line == last_row:
            continue
        columns = text[text.rfind("\n", 0, tree.start) + 1 : tree.start].rstrip('"')
        if columns.lstrip(' \t,"')[:1].isdigit():
            last_row = line
            if separator not in columns:
                raise tree.error(f"The columns are not separated by {separator!r}. Leave the separator out.")
        yield tree


def _nexus_trees(file: str, lines: Iterable[str]) -> Iterator[TreeText]:
    numbered: dict[str, str] = {}
    translation: dict[str, str] = {}
    for block, command, statement in nexus_commands(file, lines):
        if command == "taxlabels":
            names = statement.words()
            numbered = {str(number): name for number, name in enumerate(names, start=1)}
            numbered = {} if numbered.keys() & set(names) else numbered
        elif block == "trees" and command == "begin":
            translation = numbered
        elif block == "trees" and command == "translate":
            words = [word for word in statement.words() if word != ","]
            if len(words) % 2:
                raise statement.error("TRANSLATE must list pairs of a key and a name; quote a name that has spaces.")
            translation = dict(zip(words[::2], words[1::2], strict=True))
        elif block == "trees" and command in ("tree", "utree"):
            name = _TREE_NAME.match(statement.text)
            start = name.end() if name else 0
            comments = _BARE_TREE.match(statement.text, start)
            yield TreeText(statement, comments.end() if comments else start, translation)


def as_kind(tree: Tree, clock: bool, keep_root: bool) -> Tree:
    """A tree as it was written, made a time tree or, unless `keep_root`, an unrooted one."""
    return as_time_tree(tree) if clock else tree if keep_root else unroot(tree)


def read_trees(file: str, lines: Iterable[str], clock: bool, keep_root: bool = False) -> list[Tree]:
    trees = [as_kind(text.parse(), clock, keep_root) for text in tree_texts(file, lines)]
    if not trees:
        raise no_trees(file)
    return trees


def no_trees(file: str) -> RevError:
    source = f"'{file}'" if file else "The text"
    return RevError(f"{source} holds no Newick tree, such as ((a:1,b:1):1,c:2);")


def nexus_head(taxa: Sequence[Taxon] | None) -> str:
    """A NEXUS file up to its first tree, with a TAXA block if taxa are given."""
    if taxa is None:
        return "#NEXUS\n\nBegin trees;\n"
    labels = "".join(f"\t\t{quote(taxon.name)}\n" for taxon in taxa)
    return f"#NEXUS\n\nBegin taxa;\n\tDimensions ntax={len(taxa)};\n\tTaxlabels\n{labels}\t\t;\nEnd;\n\nBegin trees;\n"


def nexus_tree_line(name: str, rooted: bool, newick: str) -> str:
    return f"tree {name} = [&{'R' if rooted else 'U'}]{newick}\n"


def nexus_trees_text(trees: Sequence[Tree], list_taxa: bool = False) -> str:
    lines = (nexus_tree_line(f"TREE{n}", tree.rooted, write_newick(tree)) for n, tree in enumerate(trees, start=1))
    return nexus_head(trees[0].taxa if list_taxa else None) + "".join(lines) + NEXUS_END
