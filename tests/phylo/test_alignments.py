"""Reading, writing, recoding and describing alignments."""

import itertools
import math

import dendropy
import numpy as np
import pytest
from dendropy.calculate import popgenstat
from newicks import AWKWARD_NAMES

from revlite.errors import RevError
from revlite.phylo import characters, statistics
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import DNA, PROTEIN, natural_numbers, standard
from revlite.phylo.formats import alignments
from revlite.phylo.formats.taxon_table import read_taxa
from revlite.phylo.taxa import Taxon

POLYMORPHIC = standard(3).with_sets([frozenset({0, 2}), frozenset({0, 1, 2})])


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        path = tmp_path / "in.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return saved


@pytest.fixture
def read(saved):
    return lambda text: alignments.read_alignments(saved(text))[0]


def rows_of(data):
    return {taxon.name: data.spell(row) for taxon, row in zip(data.included_taxa, data.cells, strict=True)}


def simulated(alphabet, names, n_codes=None, n_sites=90):
    codes = np.random.default_rng(1).integers(n_codes or len(alphabet.allowed), size=(len(names), n_sites))
    return Alignment.from_codes([*map(Taxon, names)], alphabet, codes)


def nexus(matrix, format="datatype=dna", size="ntax=2 nchar=6", rest=""):
    return f"#NEXUS\nbegin data;\ndimensions {size};\nformat {format};\nmatrix\n{matrix}\n;\nend;\n{rest}"


@pytest.mark.parametrize("schema", ["nexus", "fasta", "phylip"])
def test_files_pass_both_ways_between_us_and_dendropy(read, schema):
    data = simulated(DNA, ["newt", "Bufo_bufo", "a_name_of_many_letters"])
    settings = {"preserve_underscores": True} if schema == "nexus" else {}
    theirs = dendropy.DnaCharacterMatrix.get(
        data=getattr(alignments, f"{schema}_text")(data), schema=schema, **settings
    )
    assert {taxon.label: str(row) for taxon, row in theirs.items()} == rows_of(data)
    assert rows_of(read(theirs.as_string(schema))) == rows_of(data)


@pytest.mark.parametrize("write", [alignments.nexus_text, alignments.fasta_text, alignments.phylip_text])
@pytest.mark.parametrize("alphabet", [PROTEIN, POLYMORPHIC])
def test_awkward_names_and_every_code_survive_writing(read, write, alphabet):
    data = simulated(alphabet, AWKWARD_NAMES)
    assert rows_of(read(write(data))) == rows_of(data)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff>newt\r\nacg\r\ntac\r\n>toad\r\nACG-AR",
        ">newt\rACGTAC\r>toad\rACG-AR\r",
        ">newt\nACGTAC\n>toad\nACG.AR",
        " 2 6\nnewt ACG\nTAC\ntoad ACG\n-AR\n",
        "2 6\nnewt      ACG\ntoad      ...\n\nnewt TAC\ntoad -.R\n",
        nexus("newt ACGTAC toad ACG-A{A,G}").replace("begin", "# a remark\nbegin"),
        nexus("newt\nACG [it's a\ncomment; here] TAC\ntoad\nA C G - A (A G)"),
        nexus("newt ACGTAC\ntoad ACG~A1", 'datatype=nucleotide gap=~ equate="1={AG}"'),
        nexus("newt ACGTAC\ntoad ACG-AR")
        .removeprefix("#NEXUS\n")
        .upper()
        .replace("NEWT", "newt")
        .replace("TOAD", "toad"),
        nexus("newt ACGTACT\ntoad ACG-ART", size="nchar=7", rest="begin assumptions; exset * ends = .; end;"),
        nexus("newt ATTCGTAC\ntoad ATTCG-AR", "datatype=dna; eliminate 2-3", size="nchar=8"),
        nexus("newt ACGTAC [M\xfcller]\ntoad ACG-AR", rest="begin mrbayes; charset x = y; end;").encode("latin-1"),
    ],
)
def test_alignments_are_read_as_people_save_them(read, text):
    assert rows_of(read(text)) == {"newt": "ACGTAC", "toad": "ACG-AR"}


def test_strict_phylip_names_may_hold_spaces_and_touch_the_cells(read):
    assert rows_of(read("2 4\nRana temp.ACGT\nB. bufo   ACGA\n")) == {"Rana temp.": "ACGT", "B. bufo": "ACGA"}


def test_character_sets_are_counted_within_each_type(saved):
    sets = r"begin sets; charset odd = 1-.\2; charset more = odd 6; end;"
    text = nexus("newt 01ACGT\ntoad 12ACGA", "datatype=mixed(standard:1-2, dna:3-6)", rest=sets)
    traits, genes = alignments.read_alignments(saved(text))
    assert (traits.alphabet.n_states, genes.character_sets["more"].tolist()) == (3, [0, 2, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">newt\nACGTAC\n>toad\nACG\nT!C", "in.txt:5: The taxon 'toad' has '!' at character 5"),
        (">newt\nACGTAC\n>toad\nACGTJC", "'toad' has 'J' at character 5, but the DNA states"),
        (">newt\nACGTAC\n>toad\n....TC", r"'toad' has '\.' at character 1"),
        (">M\xfcller\nACGTAC".encode("latin-1"), "in.txt:1: .*UTF-8"),
        (">newt\nACGT".encode("utf-16"), "UTF-8"),
        ("3 4\nnewt ACGT\ntoad ACG\nfrog ACGT", "in.txt:3: The taxon 'toad' has 3 characters, but the header says 4"),
        ("3 4\nnewt ACGT\ntoad ACGT", "says 3 taxa, but there are 2"),
        (nexus("newt ACGTACG\ntoad ACGTAC"), "in.txt:6: The taxon 'newt' has 7 characters"),
        (nexus("newt ACGTAC G\ntoad ACGTAC"), "in.txt:6: The taxon 'newt' has 7 characters"),
        (nexus("newt ACGTAC\nnewt ACGTAC"), "in.txt:7: The taxon 'newt' already has a row, in line 6"),
        (nexus("newt ACGTAC"), "has 1 taxa, but NTAX is 2"),
        (nexus("newt ACG\ntoad ACG\nnewt TAC\ntoat TAC", "datatype=dna interleave"), "in.txt:9: .*mean 'toad'"),
        (nexus("newt 010101\ntoad 01(12)010", 'symbols="01"'), r"'toad' has '\(12\)' at character 3"),
        (nexus("newt 1.5", "datatype=continuous"), "continuous"),
        (nexus("newt ACGTAC", "datatype=dna transpose"), "TRANSPOSE"),
        ("", "is empty"),
    ],
)
def test_faults_are_named_with_their_line_and_taxon(read, text, message):
    with pytest.raises(RevError, match=message):
        read(text)


def test_a_table_may_hold_sets_of_large_states(saved):
    data = alignments.read_delimited_alignment(saved("a\t11\t(2 10)\nb\tNA\t-\n"), natural_numbers(12), "", False)
    assert alignments.delimited_rows(data) == [["a", "11", "(2 10)"], ["b", "?", "-"]]


def test_translation_resolves_what_ambiguity_allows(read):
    data = read(">a\nATGGCNRAY---TAANNNTAR\n")
    protein, stops = characters.translate(data, "AA")
    assert (rows_of(protein), stops) == ({"a": "MAB-???"}, 2)
    assert rows_of(characters.translate(characters.translate(data, "Codon")[0], "AA")[0]) == rows_of(protein)


def test_combined_hidden_and_joined_characters(read):
    first, second = read(">a\n01?\n>b\n1{01}0"), read(">b\n20{12}\n>a\n011")
    assert rows_of(characters.combine(first, second)) == {"a": "04(1 4)", "b": "5(0 3)(1 2)"}
    assert rows_of(characters.with_hidden_classes(first, 2)) == {"a": "(0 2)(1 3)?", "b": "(1 3)(0 1 2 3)(0 2)"}
    assert rows_of(characters.concatenate([first, second])) == {"a": "01?011", "b": "1(0 1)020(1 2)"}
    with pytest.raises(RevError, match="'b' is in alignment 1 but not in alignment 2"):
        characters.concatenate([first, read(">a\n0")])


def test_population_statistics_agree_with_dendropy():
    data = simulated(DNA, "abcde", n_codes=2)
    theirs = dendropy.DnaCharacterMatrix.get(data=alignments.fasta_text(data), schema="fasta")
    assert statistics.segregating_sites(data, False) == popgenstat.num_segregating_sites(theirs)
    assert statistics.wattersons_theta(data, False) == pytest.approx(popgenstat.wattersons_theta(theirs))
    assert statistics.tajimas_d(data, False) == pytest.approx(popgenstat.tajimas_d(theirs))


@pytest.mark.parametrize("resolved_only", [False, True])
def test_cells_differ_if_they_have_no_state_in_common(resolved_only):
    data = simulated(DNA, "abc", n_sites=1500)
    differences = statistics.pairwise_differences(data, resolved_only)
    for a, b in itertools.product(range(3), repeat=2):
        pairs = (pair for pair in zip(data.codes[a], data.codes[b], strict=True) if max(pair) < 4 or not resolved_only)
        assert differences[a, b] == sum(not (DNA.allowed[x] & DNA.allowed[y]).any() for x, y in pairs)


def test_multinomial_likelihood_of_a_worked_example(read):
    expected = 3 * math.log(3 / 4) + math.log(1 / 4)
    assert statistics.multinomial_likelihood(read(">a\nAACA\n>b\nGGTG")) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Taxon;Max;Min\r\nbear;2,5;1,5\r\n",
        "Fossils of 2020\n\ntaxon,min age,max age\nbear,1.5,2.5\n,,\n",
        "min max\nbear 1.5 2.5",
    ],
)
def test_taxon_tables_are_read_as_people_save_them(saved, text):
    assert read_taxa(saved(text)) == [Taxon("bear", 1.5, 2.5, extinct=True)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("taxon,min,max\nbear,3,2", "in.txt:2: 'bear' has a minimum age of 3 above its maximum, 2"),
        ("taxon,age\nbear,old", "in.txt:2: column 'age' holds 'old'"),
        ("taxon,age\nbear,-1", "negative"),
        ("taxon,min_age\nbear,1", "both of 'min_age' and 'max_age'"),
    ],
)
def test_faults_in_taxon_tables_are_named(saved, text, message):
    with pytest.raises(RevError, match=message):
        read_taxa(saved(text))


def test_a_folder_of_alignments_may_hold_other_files(rev):
    (rev.folder / "genes").mkdir()
    (rev.folder / "genes" / "a.fasta").write_text(">a\nACGT\n>b\nACGA\n")
    (rev.folder / "genes" / "species.txt").write_text("Taxon Species\na A\n")
    assert rev('readDiscreteCharacterData("genes").size()').strip() == "1"
    assert "species.txt" in rev.notes
