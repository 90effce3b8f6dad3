"""Newick, tree editing and tree distances, against DendroPy and worked examples."""

import itertools

import numpy as np
import pytest
from dendropy.calculate import treecompare, treemeasure
from newicks import AWKWARD_NAMES, dendropy_trees, random_newick

from revlite.errors import RevError
from revlite.phylo import clades, editing, measures
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import standard
from revlite.phylo.formats.trees import nexus_trees_text, read_trees
from revlite.phylo.newick import as_time_tree, parse_newick, quote, write_newick
from revlite.phylo.taxa import Clade, Taxon

SEEDS = range(8)


def distances_by_name(tree):
    distances = measures.tip_distances(tree)
    return {(a, b): distances[tree.tip(a), tree.tip(b)] for a, b in itertools.combinations(sorted(tree.names), 2)}


def read(text, clock=False):
    return read_trees("in.tre", text.splitlines(keepends=True), clock)


@pytest.mark.parametrize("seed", SEEDS)
def test_path_lengths_and_tree_distances_agree_with_dendropy(seed):
    rng, rooted = np.random.default_rng(seed), seed % 2 == 0
    newicks = [random_newick(rng, 9, rooted) for _ in range(2)]
    ours, theirs = [parse_newick(newick) for newick in newicks], dendropy_trees(newicks, rooted)
    paths, taxon = theirs[0].phylogenetic_distance_matrix(), theirs.taxon_namespace.get_taxon
    for (a, b), distance in distances_by_name(ours[0]).items():
        assert distance == pytest.approx(paths.distance(taxon(a), taxon(b)))
    assert measures.symmetric_difference(*ours) == treecompare.symmetric_difference(*theirs)
    assert measures.branch_score(*ours) == pytest.approx(treecompare.euclidean_distance(*theirs))


@pytest.mark.parametrize("seed", SEEDS)
def test_shape_statistics_agree_with_dendropy(seed):
    tree = editing.make_ultrametric(parse_newick(random_newick(np.random.default_rng(seed), 12, rooted=True)))
    (theirs,) = dendropy_trees([write_newick(tree)], rooted=True)
    imbalance = measures.colless_index(tree.arrays, np.zeros(tree.n_nodes, int))
    assert imbalance == treemeasure.colless_tree_imbalance(theirs, normalize=None)
    gamma = measures.gamma_statistic(tree.arrays, np.arange(12, 23))
    assert gamma == pytest.approx(treemeasure.pybus_harvey_gamma(theirs))
    assert measures.equal_splits(tree).sum() == pytest.approx(theirs.length())


@pytest.mark.parametrize("seed", SEEDS)
def test_rerooting_and_pruning_keep_distances(seed):
    rng = np.random.default_rng(seed)
    tree = parse_newick(random_newick(rng, 10, rooted=seed % 2 == 0))
    before = distances_by_name(tree)
    for node, bifurcating, flipped in itertools.product(range(tree.root), (False, True), (False, True)):
        side = set(clades.taxa_below(tree, node))
        side = set(tree.taxa) - side if flipped else side
        moved = editing.reroot(tree, Clade(tuple(side)), bifurcating)
        assert distances_by_name(moved) == pytest.approx(before)
        assert measures.is_binary(moved) or len(side) == 9
        if len(side) < 9 or bifurcating:
            assert side in [set(clades.taxa_below(moved, child)) for child in moved.children(moved.root)]
    pruned = editing.drop_tips(tree, rng.choice(10, 6, replace=False).tolist())
    after = distances_by_name(pruned)
    assert measures.is_binary(pruned)
    assert after == pytest.approx({pair: before[pair] for pair in after})


def test_common_ancestors_are_the_smallest_clades_that_hold_the_taxa():
    tree = parse_newick(random_newick(np.random.default_rng(1), 7, rooted=True))
    below = [set(clades.taxa_below(tree, node)) for node in range(tree.n_nodes)]
    for taxa in (taxa for size in range(1, 8) for taxa in itertools.combinations(tree.taxa, size)):
        members = clades.members_of(tree, Clade(taxa))
        smallest = min((tips for tips in below if tips >= set(taxa)), key=len)
        assert below[clades.common_ancestor(tree.arrays, members, 1)] == smallest
        assert (clades.clade_node(tree.arrays, members, True) >= 0) == (set(taxa) in below)


def test_parsimony_is_the_least_over_all_ancestral_states():
    tree = parse_newick("((a,b,c),(d,e),f);")
    states = np.random.default_rng(2).integers(3, size=(6, 30))

    def changes(nodes):
        return np.count_nonzero(nodes[:-1] != nodes[tree.arrays.parent[:-1]])

    inner = list(itertools.product(range(3), repeat=3))
    least = sum(min(changes(np.array([*tips, *each])) for each in inner) for tips in states.T)
    assert measures.parsimony_score(tree, Alignment.from_codes(tree.taxa, standard(3), states)) == least


def test_resolved_polytomies_keep_ages_and_clades():
    tree = as_time_tree(parse_newick("((a:1,b:1,c:1,d:1):1,e:2,f:2);"))
    resolved = editing.resolve_polytomies(tree, True, np.random.default_rng(1))
    assert measures.is_binary(resolved)
    assert (resolved.arrays.length[:-1] > 0).all()
    assert resolved.arrays.age[clades.node_of(resolved, Clade(tuple(map(Taxon, "abcd"))))] == 1


def test_renumbering_follows_the_reference():
    reference, tree = parse_newick("((a:1,b:1):1,(c:1,d:1):1);"), parse_newick("((d:4,c:3):6,(b:2,a:1):5);")
    renumbered = editing.renumber_like(tree, reference)
    assert renumbered.names == reference.names
    assert renumbered.arrays.length.tolist() == [4, 3, 2, 1, 5, 6, 0]


def test_a_ladder_deeper_than_any_stack_is_read_edited_and_written():
    text = "(" * 4999 + "t0:1" + "".join(f",t{tip}:1):1" for tip in range(1, 5000)) + ";"
    tree = parse_newick(write_newick(editing.reroot(parse_newick(text), Clade((Taxon("t0"),)))))
    assert (tree.n_tips, measures.tree_length(tree.arrays)) == (5000, 9998)


def test_lengths_survive_writing_however_small():
    tree = parse_newick("(a,b,c);").with_lengths([1 / 3, 1.2345678901e-9, 0.5, 0])
    assert parse_newick(str(tree)).arrays.length == pytest.approx(tree.arrays.length, rel=1e-11, abs=0)
    assert "a[&index=3]:0.500000" in str(tree)


def test_awkward_names_survive_newick_and_nexus():
    tree = parse_newick(random_newick(np.random.default_rng(1), 10, names=[*map(quote, AWKWARD_NAMES)]))
    assert sorted(tree.names) == sorted(AWKWARD_NAMES)
    for text in (str(tree), nexus_trees_text([tree], list_taxa=True)):
        assert read(text)[0].names == tree.names
    assert {taxon.label for taxon in dendropy_trees([str(tree)]).taxon_namespace} == set(AWKWARD_NAMES)


def test_a_virus_name_is_not_quoted_since_r_would_keep_the_quotes():
    assert quote("A/swine/Iowa-15/1930") == "A/swine/Iowa-15/1930"


def test_a_named_node_with_one_child_is_a_sampled_ancestor():
    (tree,) = read("(((a:1,b:1):1)fossil:1,c:3);", clock=True)
    assert measures.count_sampled_ancestors(tree.arrays) == 1
    assert tree.arrays.age[tree.tip("fossil")] == 2


@pytest.mark.parametrize(
    "text",
    [
        "(a:1,b:2,c:3)",
        "# a remark (with parentheses)\n[&U] (a:1,\n b:2 [seen; twice],\n c:3)root;\n\n",
        "Iteration;psi\n0;(a:1,b:2,c:3);\n",
        'Iteration,psi\n0,"(a:1,b:2,c:3);"\n',
        "Iteration\tpsi\tother\n0\t(a:1,b:2,c:3);\t(x:1,y:1,z:1);\n",
        "#nexus [by hand]\nBEGIN TREES; TRANSLATE 1 a, 2 'b', 3 c;\nTREE * one [&lnP=-3] = [&U] (1:1,2:2,3:3);",
        "#NEXUS\nbegin taxa; taxlabels a b c; end; begin trees; tree t=(1:1,2:2,3:3); end; begin paup; tree x; end;",
    ],
)
def test_trees_are_found_in_files_as_people_save_them(text):
    (tree,) = read(text)
    assert dict(zip(tree.names, tree.arrays.length, strict=False)) == {"a": 1, "b": 2, "c": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a,b,c);\n((a,b),c;", r"in.tre:2: .* '\(' is still open after 'c'"),
        ("(a,b),\nc);", "in.tre:1: .*unbalanced"),
        ("a:1,(b,c));", "unbalanced"),
        ("(a,\nb:x,c);", "in.tre:2: .*'x' in place of a branch length after 'b'"),
        ("(a,b:inf,c);", "'inf' in place of a branch length"),
        ("(a,,c);", "no name after 'a'"),
        ("(a,b,\na);", "in.tre:2: .*two tips named 'a'"),
        ("(a,'b,c);", "quote that is never closed"),
        ("(a,b[note,c);", "comment that is never closed"),
        ("(a,b,c)\n(a,b,c)", "in.tre:2: .*unexpected"),
        ("nothing here", "holds no Newick tree"),
    ],
)
def test_faults_are_named_with_their_line(text, message):
    with pytest.raises(RevError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "place"),
    [("((a:1,b):1,c:2);", "for 'b'"), ("((a:1,b:1):1,(c:1,d:1));", "for the clade that starts with 'c'")],
)
def test_a_lone_missing_branch_length_is_refused(text, place):
    with pytest.raises(RevError, match=place):
        parse_newick(text)
