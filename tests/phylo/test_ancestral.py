import itertools
import re
from collections import Counter

import numpy as np
import pytest
from scipy.linalg import expm

from revlite.errors import RevError
from revlite.library.phylo.substitution.sites import posterior_of
from revlite.phylo.ancestral.draws import draw_states
from revlite.phylo.ancestral.histories import draw_histories

Q = np.array([[-0.9, 0.8, 0.1], [0.2, -1.4, 1.2], [0.7, 0.0, -0.7]])
ROOT = np.array([0.5, 0.3, 0.2])
PARENTS, LENGTHS = [3, 3, 4, 4], [0.4, 0.4, 1.5, 1.1]
TREE = 'tree <- readTrees(text="((a[&index=1]:0.4,b[&index=2]:0.4)[&index=4]:1.1,c[&index=3]:1.5)[&index=5];")[1]\n'


def model(rev, cells, extra=""):
    rows = "".join(f"{name} {cell}\n" for name, cell in zip("abc", cells, strict=True))
    (rev.folder / "d.nex").write_text(
        f'#NEXUS\nbegin data; dimensions ntax=3 nchar={len(cells[0])}; format datatype=standard symbols="012";\n'
        f"matrix\n{rows};\nend;"
    )
    rev(
        TREE + "Q <- fnFreeK([0.8, 0.1, 0.2, 1.2, 0.7, 0], rescaled=FALSE)\n"
        f"x ~ dnPhyloCTMC(tree, Q, rootFrequencies=simplex(5, 3, 2){extra})\n"
        'x.clamp(readDiscreteCharacterData("d.nex"))'
    )
    return rev.workspace.variables["x"]


def chance(states, matrices):
    return ROOT[states[4]] * np.prod([matrices[i][states[PARENTS[i]], states[i]] for i in range(4)])


def test_joint_states_match_enumeration_with_classes_and_invariable_sites(rev):
    posterior = posterior_of(model(rev, "1?1", ", siteRates=[0.2, 1.8], pInv=0.2"))
    exact = {}
    for b, inner, root in itertools.product(range(3), repeat=3):
        states = (1, b, 1, inner, root)
        variable = sum(0.4 * chance(states, [expm(Q * t * rate / 0.8) for t in LENGTHS]) for rate in (0.2, 1.8))
        exact[states] = variable + 0.2 * ROOT[1] * (set(states) == {1})
    _, drawn = draw_states(np.random.default_rng(1), posterior, np.zeros(40_000, int))
    counts = Counter(map(tuple, drawn.T.tolist()))
    assert set(counts) <= set(exact)
    assert [counts[key] / 40_000 for key in exact] == pytest.approx(
        np.array([*exact.values()]) / sum(exact.values()), abs=0.006
    )


@pytest.mark.parametrize("rates", [(1.0,), (0.1, 4.0)])
def test_histories_have_the_exact_expected_changes_and_times(rev, rates):
    """The expectations come from the exponential of a block matrix (Van Loan 1978)."""
    posterior = posterior_of(model(rev, "021", f", edgeRates={list(rates)}"))
    matrices = [np.mean([expm(Q * t * rate) for rate in rates], axis=0) for t in LENGTHS]

    def expected(marked):
        blocks = [expm(np.block([[Q * r, marked(r)], [0 * Q, Q * r]]) * 1.5)[:3, 3:] for r in rates]
        weighted = [*matrices[:2], np.mean(blocks, axis=0), matrices[3]]
        every = [(0, 2, 1, *inner) for inner in itertools.product(range(3), repeat=2)]
        return sum(chance(each, weighted) for each in every) / sum(chance(each, matrices) for each in every)

    rng, found = np.random.default_rng(1), []
    for _ in range(1200):
        root, (ends, states, shares) = draw_histories(rng, posterior, 0)
        path, times = states[ends[1] : ends[2]], 1.5 * shares[ends[1] : ends[2]]
        assert (path[0], path[-1], states[ends[3] - 1]) == (root, 1, states[0])
        assert np.all(Q[path[:-1], path[1:]] > 0)
        found.append((len(path) - 1, times[path == 0].sum()))
    exact = expected(lambda r: r * Q.clip(0)), expected(lambda _: np.diag([1.0, 0, 0]))
    assert np.all(abs(np.mean(found, axis=0) - exact) < 4 * np.std(found, axis=0) / 1200**0.5)


def test_a_very_fast_state_costs_only_its_visits(rev):
    """State 2 is left at once, for state 0; it is entered from state 1 at the rate 1.2."""
    model(rev, "001")
    rev("Q <- fnFreeK([0.8, 0, 0, 1.2, 1e12, 0], rescaled=FALSE)")
    posterior, rng = posterior_of(rev.workspace.variables["x"]), np.random.default_rng(1)
    stays = []
    for _ in range(200):
        _, (ends, states, shares) = draw_histories(rng, posterior, 0)
        stays += (1.5 * shares[ends[1] : ends[2]][states[ends[1] : ends[2]] == 2]).tolist()
    assert np.mean(stays) == pytest.approx(1e-12, rel=0.5, abs=0)


def run(rev, monitor):
    rev(f"idle ~ dnExponential(1); chain = mcmc(model(x, idle), [{monitor}], [mvScale(idle)]); chain.run(20)")
    return [line.split("\t") for line in (rev.folder / "a.log").read_text().splitlines()]


def test_a_barred_character_keeps_its_place_in_the_log(rev):
    model(rev, ["00", "01", "02"], ', coding="variable"')
    header, *rows = run(rev, 'mnJointConditionalAncestralState(tree, x, withTips=FALSE, filename="a.log")')
    assert header == ["Iteration", "start_4", "end_4", "start_5", "end_5"]
    assert all(re.fullmatch(r"\?,[012]", row[2]) and row[1] == row[4] for row in rows)
    with pytest.raises(RevError, match="Character 1 cannot be mapped"):
        run(rev, 'mnStochasticCharacterMap(x, filename="a.log")')


@pytest.mark.parametrize(("default", "pattern"), [("TRUE", r"\{1,"), ("FALSE", r".*[:{]1,[^:]*$")])
def test_a_map_s_young_end_has_the_tip_s_state(rev, default, pattern):
    model(rev, "021")
    _, *rows = run(rev, f'mnStochasticCharacterMap(x, use_simmap_default={default}, filename="a.log")')
    assert all(re.match(pattern, row[3]) for row in rows)
    assert all(row[6] == f"((a:{row[1]},b:{row[2]}):{row[4]},c:{row[3]});" for row in rows)


STATES = "Iteration\tend_1\tend_2\tend_3\tend_4\tend_5\n"
STATES += "".join(
    f"{at}\t0,1\t0,1\t1,1\t{inner},0\t{root},0\n" for at, (inner, root) in enumerate(["00", "00", "10", "11", "11"])
)
MAPS = "Iteration\t1\t2\t3\t4\t5\n7\t{0,0.4}\t{0,0.4}\t{1,0.25:2,1:0,0.25}\t{0,1.1}\t{0,0}\n"


def summary(rev, log, call):
    (rev.folder / "a.log").write_bytes(log.encode())
    rev(TREE + f'log = readAncestralStateTrace("a.log"); result = {call}')
    return rev.workspace.variables["result"].value.node_notes


@pytest.mark.parametrize(
    "log",
    [
        STATES,
        "\ufeff" + STATES.replace("\n", "\r\n\r\n"),
        "My states\n# a comment\n" + STATES.replace("\t", ";"),
        STATES.replace("\t", " ").upper(),
        STATES.replace("3\t0,1", STATES.partition("\n")[0] + "\n3\t0,1") + "5\t0,1\t0",
    ],
)
def test_marginal_states_are_counted_from_logs_as_people_save_them(rev, log):
    notes = summary(rev, log, "ancestralStateTree(tree, log, burnin=0, nStates=1)")[3]
    assert notes == {
        "posterior": "1.000000",
        "anc_state_1": "1",
        "anc_state_1_pp": "0.600000",
        "anc_state_other_pp": "0.400000",
    }


def test_conditional_states_means_and_later_sites(rev):
    notes = summary(rev, STATES, 'ancestralStateTree(tree, log, burnin=0, reconstruction="conditional")')[3]
    assert (notes["anc_state_1"], notes["anc_state_1_pp"]) == ("0", "0.666667")
    assert (
        summary(rev, STATES, 'ancestralStateTree(tree, log, burnin=0, summary_statistic="mean")')[4]["mean"]
        == "0.400000"
    )
    assert summary(rev, STATES, "ancestralStateTree(tree, log, site=2)")[0]["anc_state_1"] == "1"


def test_the_joint_reconstruction_is_the_most_probable_of_all(rev):
    """The root is more often 0, but then its two children are in doubt."""
    rows = [(0, inner, c) for inner, c in itertools.product((0, 1), repeat=2)] * 2 + [(1, 1, 1)] * 3
    log = "Iteration\tend_3\tend_4\tend_5\n" + "".join(f"1\t{c}\t{inner}\t{root}\n" for root, inner, c in rows)
    notes = summary(rev, log, 'ancestralStateTree(tree, log, burnin=0, reconstruction="joint")')
    assert [notes[node]["anc_state_1"] for node in (2, 3, 4)] == ["1", "1", "1"]
    assert np.prod([float(notes[node]["anc_state_1_pp"]) for node in (2, 3, 4)]) == pytest.approx(3 / 11, abs=1e-6)
    assert notes[4]["anc_state_2"] == "0"


@pytest.mark.parametrize(
    ("method", "states", "support"),
    [("marginal", (1, 0), (57, 57)), ("conditional", (0, 0), (50, 57)), ("joint", (1, 1), (100, 43))],
)
def test_slices_under_each_reconstruction(rev, method, states, support):
    histories = ["{0,1.5}", "{0,1.5}", "{1,0.75:0,0.75}", "{2,0.75:0,0.75}", *["{1,1.5}"] * 3]
    log = "Iteration\t1\t2\t3\t4\t5\n" + "".join(f"1\t{{0,1}}\t{{0,1}}\t{c}\t{{0,1}}\t{{0,0}}\n" for c in histories)
    summary(rev, log, f'characterMapTree(tree, log, "s", "p", burnin=0, reconstruction="{method}", num_time_slices=2)')
    for file, values in ("s", states), ("p", support):
        assert "c:{{{},0.75:{},0.75}}".format(*values) in (rev.folder / file).read_text()


def test_sampled_trees_are_matched_by_clade(rev):
    trees = ["((b[&index=3]:1,a[&index=2]:1)[&index=4]:1,c[&index=1]:2)[&index=5];"] * 2 + ["((a:1,c:1):1,b:2);"] * 3
    (rev.folder / "a.trees").write_text("\n".join(trees))
    notes = summary(rev, STATES, 'ancestralStateTree(tree, log, readAncestralStateTreeTrace("a.trees"), burnin=0)')
    assert (notes[3]["posterior"], notes[3]["anc_state_1"], notes[3]["anc_state_1_pp"]) == ("0.400000", "0", "1.000000")
    assert notes[1]["anc_state_2_pp"] == "0.400000"  # b is tip 3, with state 1, in the first two samples


def test_unrooted_nodes_are_matched_whichever_node_a_sample_hangs_from(rev):
    (rev.folder / "a.trees").write_text("(a:1,b:1,(c:1,d:1):1);")
    log = "Iteration\tend_5\tend_6\n0\tC\tA\n"
    rev('other <- readTrees(text="(c:1,d:1,(a:1,b:1):1);", treetype="non-clock")[1]')
    notes = summary(rev, log, 'ancestralStateTree(other, log, readTreeTrace("a.trees", "non-clock"))')
    assert (notes[4]["anc_state_1"], notes[5]["anc_state_1"]) == ("A", "C")


def test_changes_are_listed_with_their_ages(rev):
    summary(rev, MAPS, 'summarizeCharacterMaps(log, tree, file="e.tsv")')
    rows = [line.split("\t") for line in (rev.folder / "e.tsv").read_text().splitlines()]
    assert [row[4:8] for row in rows if row[1] == "3"] == [
        ["0", "2", "1.25", "anagenetic"],
        ["2", "1", "0.25", "anagenetic"],
    ]
    assert ["7", "4", "1.5", "0.4", "0", "0", "NA", "no_change", "5", "1", "2"] in rows


def test_slices_start_at_the_old_end_of_a_branch(rev):
    summary(rev, MAPS, 'characterMapTree(tree, log, "s", "p", shift_prob_file="c", num_time_slices=5)')
    assert "c:{1,0.3:2,0.3:2,0.3:2,0.3:0,0.3})" in (rev.folder / "s").read_text()
    assert "a:{0,0.1:0,0.3}" in (rev.folder / "s").read_text()
    assert "c:{100,0.3:0,0.3:0,0.3:0,0.3:100,0.3})" in (rev.folder / "c").read_text()


@pytest.mark.parametrize(
    ("log", "call", "message"),
    [
        (STATES, "ancestralStateTree(tree, log, site=3)", "no site 3"),
        (STATES, "ancestralStateTree(tree, log, burnin=5)", "leaves none"),
        (STATES, "ancestralStateTree(tree, log, include_start_states=TRUE)", "withStartStates=TRUE"),
        (STATES, "ancestralStateTree(tree, log, treeTrace([tree]))", "1 trees but 5 samples"),
        (STATES.replace("end_5", "end_6"), "ancestralStateTree(tree, log)", "5 nodes"),
        (STATES.replace("1\t0,1\t", "1\t", 1), "1", "a.log:2: this row has 5 columns"),
        (STATES, 'characterMapTree(tree, log, "s", "p")', "no character maps"),
        (MAPS.replace("2,1:", "2:"), 'characterMapTree(tree, log, "s", "p")', "holds '{1,0.25:2:0,0.25}'"),
        (MAPS, "ancestralStateTree(tree, log)", "no column end_5"),
        ("((a,b),c);", "1", "no header"),
    ],
)
def test_faults_are_explained(rev, log, call, message):
    with pytest.raises(RevError, match=re.escape(message)):
        summary(rev, log, call)
