import io
import itertools
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.figure
import numpy as np
import pytest

from revlite.figures import canvas, fonts, terminal, trees
from revlite.figures.model import Axis, Figure, Key, Line, Panel, Pen, Points
from revlite.phylo.formats.trees import read_trees
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import Tree

AWKWARD = r"$5 <b> & $\frac{ _x"


def diagonal(**settings):
    return Figure([Panel([Line(np.array([1.0, 100]), np.array([1.0, 100]))], **settings)])


def test_words_stay_text_in_a_file():
    figure = diagonal(title=AWKWARD, keys=[Key("_hidden $x$", Pen())])
    words = set(ElementTree.fromstring(canvas.render(figure, "svg")).itertext())
    assert {AWKWARD, "_hidden $x$"} <= words


def test_a_letter_comes_from_another_font_or_is_named_once(monkeypatch):
    other = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf"))
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", lambda: [other, __file__])
    only_in_other, in_neither, notes = "\u1d81", "\u718a", []
    pdf = canvas.render(diagonal(title=only_in_other + in_neither * 3), "pdf", note=notes.append)
    assert b"STIXGeneral" in pdf
    assert [note.partition(",")[0] for note in notes] == [f"Note: no installed font has {in_neither}"]


def test_support_moves_off_the_names(monkeypatch):
    pages = []
    monkeypatch.setattr(matplotlib.figure.Figure, "savefig", lambda page, *_, **__: pages.append(page))
    text = "(far:9,(alpha:0.01,(beta:0.01,gamma:0.01,delta:0.01)0.88:0.01,omega:0.01)0.77:5);"
    figure = trees.tree_figure(read_trees("", io.StringIO(text), False, keep_root=True)[0], Pen())
    canvas.render(figure, "png")
    boxes = [text.get_window_extent() for text in pages[0].axes[0].texts]
    assert len(boxes) == 9  # with the scale bar's
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert {"0.77", "0.88", "gamma"} <= set(re.findall(r"[\w.]+", terminal.render(figure, 80, coloured=False)))


def test_the_terminal_gets_no_control_codes_from_words():
    text = terminal.render(diagonal(title="a\x1b[2Jb"), 60, coloured=False)
    assert "\x1b" not in text
    assert {len(line) for line in text.splitlines()} == {60}


@pytest.mark.parametrize(("axis", "share"), [(Axis(limits=(1, 100)), 0.09), (Axis(limits=(1, 100), log=True), 0.5)])
def test_a_point_lands_where_the_axis_says(axis, share):
    text = terminal.render(Figure([Panel([Points(np.array([10.0]), np.zeros(1))], x=axis)]), 100, coloured=False)
    [line] = [line for line in text.splitlines() if "●" in line]
    inside = line[line.index("┤") + 1 : -1]
    assert inside.index("●") / len(inside) == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("tips", [4, 200])
def test_every_tip_of_a_ladder_has_its_own_line(tips):
    parents = [tips, *range(tips, 2 * tips - 1), *range(tips + 1, 2 * tips - 1), -1]
    tree = Tree.from_parents([Taxon(f"taxon_{i}") for i in range(tips)], parents, age=[0] * tips + [*range(1, tips)])
    lines = terminal.render(trees.tree_figure(tree, Pen()), 80, coloured=False).splitlines()
    assert sorted(line.split()[-1] for line in lines if "taxon" in line) == sorted(tree.names)
