from xml.etree import ElementTree

import numpy as np
import pytest

from revlite.figures import canvas, terminal, trees
from revlite.figures.model import Axis, Figure, Key, Line, Panel, Pen, Points
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import Tree

AWKWARD = r"$5 <b> & $\frac{ _x"


def diagonal(**settings):
    return Figure([Panel([Line(np.array([1.0, 100]), np.array([1.0, 100]))], **settings)])


def test_words_stay_text_in_a_file():
    figure = diagonal(title=AWKWARD, keys=[Key("_hidden $x$", Pen())])
    words = set(ElementTree.fromstring(canvas.render(figure, "svg")).itertext())
    assert {AWKWARD, "_hidden $x$"} <= words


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
