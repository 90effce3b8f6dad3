"""Reading and summarising traces, against DendroPy and counts made tree by tree."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from dendropy.calculate import treecompare
from newicks import AWKWARD_NAMES, dendropy_trees, random_newick

from revlite.errors import RevError
from revlite.phylo import measures
from revlite.phylo.newick import parse_newick, quote, write_newick
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.traces import credible, summary
from revlite.phylo.traces import trace as traces
from revlite.phylo.traces.samples import Layout
from revlite.phylo.traces.scanner import Scanner
from revlite.phylo.traces.summary import Options


@pytest.fixture
def read(tmp_path):
    def read(newicks, clock=False, **settings):
        path = tmp_path / "run.trees"
        rows = (f"{10 * row}\t-1.5\t{newick}\n" for row, newick in enumerate(newicks))
        path.write_text("Iteration\tPosterior\tpsi\n" + "".join(rows), encoding="utf-8")
        return traces.read_tree_trace(path, clock, **settings)

    return read


def sample(seed, n_tips=6, **kind):
    """Sixty trees, in which a few recur."""
    rng = np.random.default_rng(seed)
    different = [random_newick(rng, n_tips, **kind) for _ in range(25)]
    return [different[pick] for pick in np.minimum(rng.geometric(0.25, 60), 24)]


def branches(tree, rooted):
    """A DendroPy tree's lengths by clade, or by the side of a split that lacks t0."""
    everything = frozenset(leaf.taxon.label for leaf in tree.leaf_nodes())
    lengths = defaultdict(float)
    for node in tree.nodes(lambda node: node.parent_node):
        tips = frozenset(leaf.taxon.label for leaf in node.leaf_nodes())
        lengths[everything - tips if "t0" in tips and not rooted else tips] += node.edge.length
    return lengths


@pytest.mark.parametrize(("seed", "written_rooted", "rooted"), [(1, False, False), (2, True, False), (3, True, True)])
def test_summaries_agree_with_counts_made_tree_by_tree(read, seed, written_rooted, rooted):
    newicks = sample(seed, rooted=written_rooted)
    trace, theirs = read(newicks, keep_root=rooted), [branches(tree, rooted) for tree in dendropy_trees(newicks, True)]
    counts, topologies = Counter(tips for tree in theirs for tips in tree), Counter(map(frozenset, theirs))

    def of(tree):
        return branches(dendropy_trees([str(tree)], True)[0], rooted)

    for tips, count in counts.items():
        assert trace.index.holds(Clade(tuple(map(Taxon, tips)))).sum() == count
    best = of(summary.map_tree(trace, Options()))
    assert topologies[frozenset(best)] == max(topologies.values())
    assert best == pytest.approx({tips: np.mean([tree[tips] for tree in theirs if tips in tree]) for tips in best})
    most_credible = max(math.prod(map(counts.get, tree)) for tree in theirs)
    assert math.prod(map(counts.get, of(summary.mcc_tree(trace, Options())))) == most_credible
    majority = summary.consensus_tree(trace, 0.51, Options())
    assert set(of(majority)) == {tips for tips, count in counts.items() if count > 30}
    greedy = summary.consensus_tree(trace, 0.0, Options())
    assert set(of(majority)) <= set(of(greedy)) <= set(counts)
    assert measures.is_binary(greedy)


def test_pairwise_distances_and_entropy_agree_with_dendropy(read):
    newicks = sample(4)[:20]
    index, theirs = read(newicks).index, dendropy_trees(newicks)
    rows, counts = credible.credible_set(index, 1.0, None)
    expected = [treecompare.symmetric_difference(*pair) for pair in itertools.combinations(theirs, 2)]
    assert sorted(credible.pairwise_distances(index, rows, counts)) == sorted(expected)
    shares = np.array([*Counter(frozenset(branches(tree, False)) for tree in theirs).values()]) / 20
    assert credible.information_gain(index, counts) == pytest.approx(math.log(105) + shares @ np.log(shares))


def test_a_sampled_ancestor_is_part_of_its_clade(read):
    as_ancestor, as_tip = ["((a:2,f:0):2,b:4);", "((a:3,f:0):2,b:5);"], ["((a:3,f:2):3,b:6);"]
    trace = read(as_ancestor + as_tip, clock=True)
    assert trace.index.holds(Clade((Taxon("a"), Taxon("f")))).all()
    for tree in (summary.map_tree(trace, Options()), summary.consensus_tree(trace, 0.5, Options())):
        fossil = tree.tip("f")
        assert (tree.arrays.length[fossil], tree.arrays.age[fossil], tree.arrays.age[-1]) == (0, 2.5, 5)
        assert tree.node_notes[fossil]["sampled_ancestor"] == "0.666667"
        assert tree.branch_notes[tree.arrays.parent[fossil]]["posterior"] == "0.666667"


def test_conditional_clades_and_logged_values(read):
    balanced = "(((a:{0},b:{0})[&rate={0}]:{1},(c:1,d:1):3):1,e:5);"
    trace = read(
        [balanced.format(1, 3), balanced.format(2, 2), "((((a:3,b:3)[&rate=9]:0.5,c:3.5):0.5,d:4):1,e:5);"], True
    )
    tree = summary.map_tree(trace, Options(ccp=True, same_parent=True, hpd=1.0))
    pair = tree.arrays.parent[tree.tip("a")]
    assert tree.arrays.age[pair] == 1.5
    assert tree.node_notes[pair] == {"ccp": "0.666667", "age_100%_HPD": "{1,2}", "rate": "2", "rate_range": "{1,9}"}
    ages = credible.ancestor_ages(trace.index, Clade((Taxon("c"), Taxon("d"))), strict=False, stem=False)
    assert ages.tolist() == [1, 1, 4]


def test_positive_lengths_lower_a_node_that_came_out_too_old(read):
    trace = read(["(((a:1,b:1):1,c:2):8,d:10);"] * 2 + ["(((a:9,b:9):0.5,d:9.5):0.5,c:10);"], clock=True)
    assert summary.map_tree(trace, Options()).arrays.length.min() < 0
    assert summary.map_tree(trace, Options(positive_lengths=True)).arrays.length.min() == 0


def test_pooled_traces_match_taxa_by_name(read):
    pooled = traces.pool([read(["((a:1,b:1):1,c:2);"] * 2, True).with_burnin(1), read(["(b:2,(c:1,a:1):1);"], True)])
    assert pooled.index.holds(Clade((Taxon("a"), Taxon("b")))).tolist() == [True, False]


def test_a_tree_with_another_taxon_is_named_with_its_line(read):
    with pytest.raises(RevError, match=r"run.trees:3: The taxon 'krow' .* Did you mean 'crow'"):
        read(["(owl,crow,kite);", "(owl,krow,kite);"])


def logged_trees(rng):
    names = [*map(quote, AWKWARD_NAMES)]
    for _ in range(10):
        tree = parse_newick(random_newick(rng, 10, rooted=rng.random() < 0.5, names=names))
        rates = {node: {"rate": repr(rng.normal() * 1e-7), "set": "{1,2}"} for node in range(tree.root)}
        yield write_newick(tree.with_notes(rates, {0: {"size": "12"}}), indices=rng.random() < 0.5)


def assert_scanned_as_parsed(layout, scanned, row, newick):
    for ours, theirs in zip(scanned, layout.samples_of([parse_newick(newick)]), strict=True):
        np.testing.assert_allclose(ours[row], theirs[0], rtol=1e-14, err_msg=newick)


def test_the_compiled_scanner_reads_what_the_parser_reads_or_declines():
    rng = np.random.default_rng(1)
    newicks = [newick.removesuffix(";") for newick in logged_trees(rng)]
    layout = Layout.of(parse_newick(newicks[0]))
    for _ in range(400):
        newick = newicks[rng.integers(10)]
        at = rng.integers(len(newick))
        newicks.append(newick[:at] + rng.choice([*"(),:[]&='e-. 07", ""]) + newick[at + rng.integers(3) :])
    scanned = layout.empty(len(newicks))
    declined = Scanner(layout, {})(newicks, scanned)
    assert min(declined) >= 10
    for row in set(range(len(newicks))).difference(declined):
        assert_scanned_as_parsed(layout, scanned, row, newicks[row])


def test_a_large_file_gives_the_summary_of_a_small_one(read, monkeypatch):
    newicks = [*sample(5, 9, dated=True, ancestors=0.5), random_newick(np.random.default_rng(1), 9).replace(",", ", ")]
    small = summary.mcc_tree(read(newicks, clock=True, thinning=2), Options())
    monkeypatch.setattr(traces, "BATCH_BYTES", 2000)
    large = summary.mcc_tree(read(newicks, clock=True, thinning=2), Options())
    assert large.arrays.age == pytest.approx(small.arrays.age)
    assert large.branch_notes == small.branch_notes
