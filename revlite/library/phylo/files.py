"""Reading and writing alignments and trees."""

import csv
import io
from pathlib import Path
from typing import Literal, TypeAlias

from revlite.errors import RevError
from revlite.files import reading, write_text
from revlite.graph.annotations import Bool, Natural, String
from revlite.language.declare import procedure
from revlite.language.workspace import Workspace
from revlite.library.general.tables import File, Header, Separator
from revlite.library.phylo.examples import DATA, TREE
from revlite.library.phylo.types import BranchLengthTree, FileName, TimeTree
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import Alphabet, natural_numbers, standard
from revlite.phylo.formats import alignments
from revlite.phylo.formats.trees import nexus_trees_text, read_trees
from revlite.phylo.tree import Tree

TreeType: TypeAlias = Literal["clock", "non-clock"]


def files_at(path: Path) -> list[Path]:
    """The file itself, or all that a folder holds, by name."""
    if not path.is_dir():
        return [path]
    found = sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
    if not found:
        raise RevError(f"The folder '{path}' holds no files.")
    return found


@procedure("readDiscreteCharacterData", "readCharacterData", example=DATA + "data")
def read_discrete_character_data(
    workspace: Workspace, file: File, alwaysReturnAsVector: Bool = False
) -> Alignment | list[Alignment]:
    """Reads a NEXUS, FASTA or PHYLIP alignment. Several matrices, mixed types or a folder of files give a vector."""
    path = workspace.path(file)
    found: list[Alignment] = []
    for each in files_at(path):
        try:
            found += alignments.read_alignments(each)
        except alignments.NoAlignmentError:
            if each == path:
                raise
            workspace.sink.note(f"Left out '{each.name}', which is not an alignment.")
    if not found:
        raise RevError(f"The folder '{path}' holds no alignment.")
    return found if alwaysReturnAsVector or len(found) > 1 or path.is_dir() else found[0]


def _alphabet(kind: str, labels: str) -> Alphabet:
    if kind == "Standard":
        return standard(list(dict.fromkeys("".join(labels.split()))))
    if not (labels.isdecimal() and len(labels) < 10 and int(labels) > 0):
        raise RevError(f"For NaturalNumbers, stateLabels is the number of states, not '{labels}'.")
    return natural_numbers(int(labels))


@procedure(
    "readDelimitedCharacterData",
    "readCharacterDataDelimited",
    example='write("taxon,legs,eyes\\nant,6,2\\nspider,8,8", filename="counts.csv")\n'
    'readDelimitedCharacterData("counts.csv", stateLabels=9)',
)
def read_delimited_character_data(
    workspace: Workspace,
    file: File,
    type: Literal["NaturalNumbers", "Standard"] = "NaturalNumbers",
    stateLabels: String | Natural = "",
    separator: Separator = "",
    header: Header = True,
) -> Alignment:
    """Reads a table with one taxon to a row.

    `stateLabels` is the number of states for NaturalNumbers, and the symbols, such as "012", for Standard.
    """
    if stateLabels == "":
        raise RevError('Give stateLabels: the number of states, or for type="Standard" their symbols.')
    alphabet = _alphabet(type, str(stateLabels))
    return alignments.read_delimited_alignment(workspace.path(file), alphabet, separator, header)


@procedure("readTrees", example='readTrees(text="((a:1,b:1):2,c:3);")[1]')
def read_rev_trees(
    workspace: Workspace, file: File = "", text: String = "", treetype: TreeType = "clock", unroot_nonclock: Bool = True
) -> list[TimeTree] | list[BranchLengthTree]:
    """Reads all the trees of a Newick or NEXUS file, or of `text`.

    "clock" gives time trees, with the deepest tip at age 0. "non-clock" keeps the branch lengths, and unroots the
    trees unless `unroot_nonclock` is FALSE.
    """
    if bool(file) == bool(text):
        raise RevError("readTrees needs either a file or a text.")
    clock, keep_root = treetype == "clock", not unroot_nonclock
    if text:
        return read_trees("", io.StringIO(text, newline=None), clock, keep_root)
    trees = []
    for path in files_at(workspace.path(file)):
        with reading(path, errors="replace") as lines:
            trees += read_trees(str(path), lines, clock, keep_root)
    return trees


@procedure("readBranchLengthTrees", example=TREE + 'writeNexus("tree.nex", tree); readBranchLengthTrees("tree.nex")')
def read_branch_length_trees(workspace: Workspace, file: File) -> list[BranchLengthTree]:
    """Reads all the trees of a file with their branch lengths, rooted or not as they are written."""
    return read_rev_trees(workspace, file, treetype="non-clock", unroot_nonclock=False)


@procedure("writeNexus", example=DATA + 'writeNexus("genes.nex", data)')
def write_nexus(workspace: Workspace, filename: FileName, data: Alignment | Tree | list[Tree]) -> None:
    """Writes the included part of an alignment, or trees with their notes, as NEXUS."""
    if isinstance(data, Alignment):
        write_text(workspace.destination(filename), alignments.nexus_text(data))
    else:
        write_text(workspace.destination(filename), nexus_trees_text(data if isinstance(data, list) else [data]))


@procedure("writeFasta", example=DATA + 'writeFasta("copy.fasta", data)')
def write_fasta(workspace: Workspace, filename: FileName, data: Alignment) -> None:
    """Writes the included taxa and characters as FASTA."""
    write_text(workspace.destination(filename), alignments.fasta_text(data))


@procedure("writePhylip", example=DATA + 'writePhylip("genes.phy", data)')
def write_phylip(workspace: Workspace, filename: FileName, data: Alignment) -> None:
    """Writes the included taxa and characters as sequential PHYLIP, with names of any length."""
    write_text(workspace.destination(filename), alignments.phylip_text(data))


@procedure(
    "writeDelimitedCharacterData",
    "writeCharacterDataDelimited",
    example=DATA + 'writeDelimitedCharacterData("genes.tsv", data)',
)
def write_delimited(workspace: Workspace, filename: FileName, data: Alignment, separator: Separator = "\t") -> None:
    """Writes the included taxa and characters as a table with no header."""
    if len(separator) != 1 or separator in '"\r\n':
        raise RevError(f"The separator must be one character, such as a comma or TAB, not {separator!r}.")
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(alignments.delimited_rows(data))
    write_text(workspace.destination(filename), text.getvalue())
