"""Tables and logs read the same however they were saved, or say what is wrong."""

import numpy as np
import pytest

from revlite.errors import RevError
from revlite.tables import read_log, read_table

HEADER = ["taxon", "count", "age"]
VALUES = [["Ursus arctos", 3, 2.5], ["Ailuropoda", -1, 12.25]]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "table.txt"
        path.write_bytes(text.encode())
        return path

    return save


def values(table):
    return [list(table.values(cells)) for cells in table.rows]


@pytest.mark.parametrize(
    "text",
    [
        "taxon\tcount\tage\nUrsus arctos\t3\t2.5\nAiluropoda\t-1\t12.25\n",
        "\ufefftaxon,count,age\r\nUrsus arctos,3,2.5\r\nAiluropoda,-1,12.25",
        "taxon;count;age\rUrsus arctos;3;2,5\rAiluropoda;-1;12,25\r",
        'taxon   count age\n"Ursus arctos"  3 2.5\n  Ailuropoda\t-1  12.25\n',
        '"taxon", "count", "age"\n"Ursus arctos", "3", 2.5\n"Ailuropoda", -1, 12.25\n',
        "Bears, by age\n\n# from the museum\ntaxon,count,age\n\nUrsus arctos,3,2.5\n,,\nAiluropoda,-1,12.25\n\n",
        "Table 1,,,\n,,,\ntaxon,count,age,\nUrsus arctos,3,2.5,\nAiluropoda,-1,12.25,\n",
        "taxon,count,age\nUrsus arctos,3,2.5,\nAiluropoda,-1,12.25,\n",
        "\ttaxon\tcount\tage\n\tUrsus arctos\t3\t2.5\n\tAiluropoda\t-1\t12.25\n",
        "#taxon\tcount\tage\nUrsus arctos\t3\t2.5\nAiluropoda\t-1\t12.25\n",
    ],
)
@pytest.mark.parametrize("header", [True, None])
def test_every_spelling_gives_the_same_table(saved, text, header):
    table = read_table(saved(text), header=header)
    assert (table.header, values(table)) == (HEADER, VALUES)


@pytest.mark.parametrize("text", ["  x y\nA 1 2\nB 3 4\n", '"","x","y"\n"A",1,2\n"B",3,4\n', "x\ty\nA\t1\t2\nB\t3\t4"])
def test_r_headers_leave_the_row_names_unnamed(saved, text):
    table = read_table(saved(text))
    assert (table.header, values(table)) == (["", "x", "y"], [["A", 1, 2], ["B", 3, 4]])


def test_quoted_cells_hold_separators_quotes_and_line_ends(saved):
    table = read_table(saved('name,note\nA,"one, ""two""\nthree"\nB,5" long\n'))
    assert table.rows == [["A", 'one, "two"\nthree'], ["B", '5" long']]
    assert table.lines == [2, 4]


def test_without_a_header_only_a_title_above_numbers_is_dropped(saved):
    assert values(read_table(saved("Distances\n1 2\n3 4\n"), header=False)) == [[1, 2], [3, 4]]
    assert read_table(saved("A\nB,C\nD,E\n"), header=False, ragged=True).rows == [["A"], ["B", "C"], ["D", "E"]]
    assert read_table(saved("1,2\n3,4\n"), header=None).header is None


def test_a_json_vector_is_one_row(saved):
    assert values(read_table(saved("[4,19, 7.5]\n"), header=False)) == [[4, 19, 7.5]]


def test_a_given_separator_is_honoured(saved):
    assert read_table(saved("Homo sapiens\nPan paniscus\n"), ",", False).rows == [["Homo sapiens"], ["Pan paniscus"]]
    assert read_table(saved("a|b\n1|2\n"), "|").rows == [["1", "2"]]
    assert read_table(saved("a\tb\n1\t2\n"), " ").rows == [["1", "2"]]


@pytest.mark.parametrize(
    ("text", "separator", "message"),
    [
        ("# nothing\n\n", "", "holds no table"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "", ":3: the row that starts with '4' has 2 cells, but the header has 3"),
        ("a;b\n1,5;2\n3,5;4\n", ",", "separated by semicolons, not by commas"),
        ("a\tb\n1,234\t2\n", "", ":2: '1,234' may mean 1.234 or 1234"),
        ("Bears\ntaxon,species\nA,B\n", "", ":1: 'Bears' may be a title or the header"),
        ("My own data\na b c\n1 2 3\n", "", "both look like the header"),
        ('a,b\n"1,2\n3,4\n', "", ":2: a quote opens"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(saved, text, separator, message):
    with pytest.raises(RevError, match=message):
        values(read_table(saved(text), separator, header=None))


def test_unreadable_files_are_named(saved, tmp_path):
    saved("").write_bytes("é".encode("latin-1"))
    with pytest.raises(RevError, match="not UTF-8"):
        read_table(tmp_path / "table.txt")
    with pytest.raises(RevError, match=r"no file .*Did you mean 'table\.txt'"):
        read_table(tmp_path / "tabel.txt")


@pytest.mark.parametrize(
    ("text", "cut_lines"),
    [
        ("# seed 1\nIteration\tx\n0\t1.5\n1\t-inf\n2\t4", []),
        ("Iteration,x\n0,1.5\nIteration,x\n1,-inf\n\n2,4\n", []),
        ("Iteration\tx\t\n0\t1.5\t\n1\t-inf\t\n2\t4\t\n", []),
        ("Iteration\tx\n0\t1.5\n1\t-inf\n2\t4\n3", [5]),
        ("Iteration\tx\n0\t1.5\n1\t-inf\n2\t4\n3\t1e-", [5]),
        ("Iteration\tx\n0\t1.5\n1\t-inf\n2\t7.Iteration\tx\n2\t4\n", [4]),
    ],
)
def test_logs_survive_appending_and_interruption(saved, text, cut_lines):
    log = read_log(saved(text))
    assert (log.names, log.cut_lines) == (["Iteration", "x"], cut_lines)
    assert log.values.tolist() == [[0, 1.5], [1, -np.inf], [2, 4]]


def test_a_long_log_equals_what_numpy_wrote(tmp_path):
    expected = np.random.default_rng(1).normal(size=(20_000, 3))
    path = tmp_path / "long.log"
    np.savetxt(path, expected, delimiter="\t", header="a\tb\tc")
    assert np.array_equal(read_log(path).values, expected)
    with path.open("a") as stream:
        stream.write("1\toops\t3\n")
    with pytest.raises(RevError, match=":20002: column 'b' holds 'oops'"):
        read_log(path)


def test_text_columns_of_a_log_keep_their_place(saved):
    log = read_log(saved("Iteration\ttree\ton\n0\t(A:1,B:2);\tTRUE\n1\t(A:2,B:2);\tFALSE\n"))
    assert log.text_columns == {1}
    assert log.values[:, 2].tolist() == [1, 0]


def test_truth_values_and_missing_ones_mix_with_numbers_in_a_log(saved):
    log = read_log(saved("Iteration\ton\t\n0\tTRUE\t\n1\tNA\t\n2\t0.5\t\n3\tfalse\n"))
    assert log.values[:, 1] == pytest.approx([1, np.nan, 0.5, 0], nan_ok=True)


def test_a_log_may_have_no_rows_but_needs_a_header(saved):
    assert read_log(saved("Iteration\tx\n")).values.shape == (0, 2)
    with pytest.raises(RevError, match="must start with a header"):
        read_log(saved("0\t1\n1\t2\n"))
