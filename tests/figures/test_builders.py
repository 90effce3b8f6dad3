import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from revlite.errors import RevError
from revlite.figures import colours, densities, diagram, histograms, model, scales, traces, trees
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import Tree

quick = settings(max_examples=60, derandomize=True, deadline=None)
PEN = model.Pen()


def univariate(frozen):
    return densities.Univariate(frozen.pdf, frozen.ppf)


def marks_of(panel, kind):
    return [mark for mark in panel.marks if isinstance(mark, kind)]


@pytest.mark.parametrize(
    ("name", "code"),
    [("navy", "#000080"), ("green", "#00ff00"), ("Light Grey", "#d3d3d3"), ("gray40", "#666666"), ("red3", "#cd0000")],
)
def test_colours_are_those_of_r(name, code):
    assert colours.parse_colour(name) == code


def test_an_unknown_colour_suggests_the_nearest():
    with pytest.raises(RevError, match="Did you mean 'navy'"):
        colours.parse_colour("navvy")


@quick
@given(st.lists(st.floats(-1e9, 1e9, allow_subnormal=False), min_size=1, max_size=40), st.integers(1, 80))
def test_a_histogram_counts_every_value_once(values, count):
    values = np.array(values)
    bars = histograms.histogram(values, histograms.bin_edges(values, count), colours.INK, density=False)
    assert bars.height.sum() == len(values)


def test_a_bin_holds_its_right_edge_as_in_r():
    bars = histograms.histogram(np.array([0.0, 1, 1, 2, 4]), np.array([0.0, 1, 2, 4]), colours.INK, density=True)
    assert bars.height == pytest.approx([0.6, 0.2, 0.1])


def test_whole_numbers_get_a_bar_each():
    assert histograms.bin_edges(np.array([1.0, 2, 2, 3]), 50) == pytest.approx([0.5, 1.5, 2.5, 3.5])


def test_thinning_keeps_the_extremes():
    y = np.random.default_rng(1).normal(size=100_003)
    _, kept = scales.envelope(np.arange(len(y), dtype=float), y, 100)
    assert len(kept) <= 202
    assert (kept.min(), kept.max(), kept[-1]) == (y.min(), y.max(), y[-1])


def test_a_narrow_peak_is_not_missed():
    line = densities.density_line(univariate(stats.norm(0.1234, 1e-6)), (0, 1), PEN)
    assert line.y.max() == pytest.approx(stats.norm(0, 1e-6).pdf(0), rel=1e-3)


def test_a_pole_does_not_flatten_the_curve():
    law = univariate(stats.gamma(0.2))
    _, (_, top) = scales.limits(model.Panel([densities.density_line(law, law.bulk(), PEN)]))
    assert top < 50


def test_a_heavy_tail_is_cut_short_and_a_near_bound_is_reached():
    assert univariate(stats.cauchy()).bulk() == pytest.approx((-17, 17))
    assert univariate(stats.beta(2, 5)).bulk() == (0, 1)


def test_the_triangle_peaks_at_the_mode():
    [surface] = marks_of(densities.triangle(lambda rows: stats.dirichlet([2, 3, 8]).pdf(rows.T)), model.Surface)
    peak = surface.values.argmax()
    assert (surface.x[peak], surface.y[peak]) == pytest.approx((0.2 + 0.7 / 2, 0.7 * 0.75**0.5), abs=0.01)


def test_rate_categories_have_equal_areas():
    panel = densities.rate_categories(univariate(stats.gamma(2, scale=0.5)), np.array([0.3, 0.65, 1.07, 1.98]))
    areas = [np.trapezoid(band.high, band.x) for band in marks_of(panel, model.Band)]
    assert areas == pytest.approx([0.25, 0.25, 0.25, 0.23], abs=0.002)


def test_a_skyline_follows_each_sample_s_own_times():
    values, times = np.tile([1.0, 5.0], (3, 1)), np.array([[1.0], [2.0], [9.0]])
    _, median = traces.skyline_marks(values, times, 10, PEN)
    assert np.interp([1.9, 2.1], median.x, median.y) == pytest.approx([1, 5])


def small_tree():
    return Tree.from_parents([Taxon(name) for name in "abc"], [3, 3, 4, 4, -1], age=[0, 0.5, 0, 1, 3])


def test_a_time_tree_shows_ages_support_and_intervals():
    tree = replace(small_tree(), node_notes={3: {"age_95%_HPD": "{0.8,1.5}"}}, branch_notes={3: {"posterior": "0.875"}})
    [panel] = trees.tree_figure(tree, PEN).panels
    assert {text.words: text.x for text in marks_of(panel, model.Text)} == {"a": 0, "b": 0.5, "c": 0, "0.88": 1}
    assert list(marks_of(panel, model.Wires)[0].x[:2]) == [0.8, 1.5]


def test_pies_give_a_state_one_colour():
    notes = {
        3: {"anc_state_1": "1", "anc_state_1_pp": "0.75", "anc_state_2": "0", "anc_state_2_pp": "0.25"},
        4: {"anc_state_1": "0", "anc_state_1_pp": "0.6", "anc_state_2": "NA", "anc_state_2_pp": "0"},
    }
    [panel] = trees.tree_figure(replace(small_tree(), node_notes=notes), PEN).panels
    assert [pie.shares for pie in marks_of(panel, model.Pie)] == [(0.25, 0.75, 0), (0.6, 0, 0.4)]
    assert [key.words for key in panel.keys] == ["0", "1", "other"]


def test_edge_values_must_fit_the_tree():
    with pytest.raises(RevError, match="4 edges, but there are 2"):
        trees.tree_figure(small_tree(), PEN, np.ones(2))


@st.composite
def graphs(draw):
    return [
        diagram.Vertex(
            "x" * draw(st.integers(1, 12)),
            draw(st.sampled_from(["constant", "stochastic"])),
            tuple(draw(st.sets(st.integers(0, at - 1), max_size=3))) if at else (),
            plate=draw(st.sampled_from(["", "", "i in 1:3", "j in 1:9"])),
        )
        for at in range(draw(st.integers(1, 10)))
    ]


@quick
@given(graphs())
def test_nodes_never_overlap_and_a_plate_holds_only_its_own(vertices):
    [panel] = diagram.graphical_model(vertices).panels
    badges = [badge for badge in marks_of(panel, model.Badge) if badge.name]
    for a, b in itertools.combinations(badges, 2):
        assert a.y != b.y or abs(a.x - b.x) >= (a.width + b.width) / 2
    for vertex, badge in zip(vertices, badges, strict=True):
        assert all(badges[parent].y > badge.y for parent in vertex.parents)
        for outline, label in zip(marks_of(panel, model.Line), marks_of(panel, model.Text), strict=False):
            inside = outline.x.min() < badge.x < outline.x.max() and outline.y.min() < badge.y < outline.y.max()
            assert inside == (vertex.plate == label.words)


def test_names_in_a_dot_file_stay_text():
    text = diagram.dot_text([diagram.Vertex('a"];\\', "constant")], 'x"')
    assert 'label="a\\"];\\\\"' in text
    assert 'bgcolor="x\\""' in text
