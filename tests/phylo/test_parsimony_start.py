"""The tree that a chain with automatic moves starts from."""

import dendropy
import numpy as np
import pytest

from revlite.phylo.parsimony import Characters
from revlite.phylo.priors.constraints import Constraints
from revlite.phylo.stepwise import stepwise_tree

# Made up: 3 sites change on each branch of ((((a,b),c),d),((e,f),(g,h))), and 6 more on those to c and d.
CLADES = ["ab", "abc", "abcd", "ef", "gh", "efgh", *"abcdefgh", *"cd" * 2]
ROWS = {name: "".join("AC"[name in clade] * 3 for clade in CLADES) for name in "abcdefgh"}
SPLITS = {"ab", "abc", "abcd", "abcdgh", "abcdef"}
UNROOTED = "tree ~ dnUniformTopologyBranchLength(taxa, {} branchLengthDistribution=dnExponential(10))"
ASSEMBLED = "topology ~ {}; for (i in 1:{}) x[i] ~ dnExponential(10); tree := treeAssembly(topology, x)"
SHARES = "topology ~ dnUniformTopology(taxa); x ~ dnDirichlet(rep(1, 13)); total ~ dnExponential(1)\n"
YULE = "dnBDP(lambda=1, rootAge=2, taxa=taxa)"
FOSSIL = 'taxa[1] = taxon("a", min=1.5, max=1.6); tree ~ dnFBDP(origin=3, lambda=1, mu=0.5, psi=0.2, rho=1, taxa=taxa)'


def first_trees(rev, declaration, moves="VectorMoves()", runs=1):
    (rev.folder / "rows.fasta").write_text("".join(f">{name}\n{row}\n" for name, row in ROWS.items()))
    rev(f'data <- readDiscreteCharacterData("rows.fasta"); taxa = data.taxa()\n{declaration}')
    rev("seq ~ dnPhyloCTMC(tree, fnJC(4)); seq.clamp(data)")
    rev(f'mcmc(model(tree), [mnFile(tree, filename="run.trees")], {moves}, nruns={runs}, combine="none").run(1)')
    rows = (path.read_text().splitlines()[1] for path in sorted(rev.folder.glob("run*.trees")))
    return [dendropy.Tree.get(data=row.split("\t")[-1], schema="newick") for row in rows]


def clades(tree):
    return {"".join(sorted(leaf.taxon.label for leaf in node.leaf_iter())) for node in tree.internal_nodes(True)}


def splits(tree):
    """By the side that has the tip a."""
    sides = {clade if "a" in clade else "".join(sorted(set(ROWS) - set(clade))) for clade in clades(tree)}
    return {side for side in sides if 1 < len(side) < 7}


@pytest.mark.parametrize(
    "declaration",
    [
        UNROOTED.format(""),
        ASSEMBLED.format("dnUniformTopology(taxa)", 13),
        ASSEMBLED.format("dnUniformTopology(taxa, rooted=TRUE)", 14),
        SHARES + "tree := treeAssembly(topology, total * x)",
    ],
)
def test_the_start_is_the_tree_that_needs_no_change_twice(rev, declaration):
    """Its length is one change a site, and half a change more on each branch."""
    (tree,) = first_trees(rev, declaration)
    assert splits(tree) == SPLITS
    assert tree.length() == pytest.approx(1 + 6.5 / 54, rel=1e-4)


@pytest.mark.parametrize("declaration", [f"tree ~ {YULE}", "tree ~ dnCoalescent(1, taxa)", FOSSIL])
def test_a_time_tree_is_rooted_in_the_middle(rev, declaration):
    """The longest path, from c to a tip of efgh, has 27 changes, and its middle is on the branch above abc or abcd."""
    for tree in first_trees(rev, declaration, runs=3):
        assert splits(tree) == SPLITS
        assert {"abc", "efgh"} <= clades(tree)


@pytest.mark.parametrize(
    ("declaration", "wanted"),
    [
        (UNROOTED.format('outgroup=clade("a", "h"),'), {"ah"}),
        (ASSEMBLED.format('dnUniformTopology(taxa, outgroup=clade("c"), rooted=TRUE)', 14), {"abdefgh", "ab"}),
        (f'tree ~ dnConstrainedTopology({YULE}, [clade("b", "c"), clade("b", "c", "d", "e", "f", "g")])', {"bc"}),
        (f'tree ~ dnConstrainedTopology({YULE}, backbone=readTrees(text="((c:1,g:1):1,d:2);")[1])', {"ab"}),
        (f'tree ~ {YULE}; age := tmrca(tree, clade("e", "f")); c ~ dnUniform(0, age); c.clamp(1.9)', {"ab"}),
    ],
)
def test_the_start_keeps_constraints_and_follows_the_data_elsewhere(rev, declaration, wanted):
    for tree in first_trees(rev, declaration, runs=3):
        assert wanted <= clades(tree)
        assert "abcdgh" in splits(tree)


@pytest.mark.parametrize(
    ("declaration", "moves"),
    [
        (UNROOTED.format(""), "[mvNNI(tree)]"),
        (f"tree ~ {YULE}; tree.setValue(tree)", "VectorMoves()"),
        (f"tree ~ dnConstrainedTopology({YULE}, initialTree=rBDP(1, lambda=1, rootAge=2, taxa=taxa)[1])", "[]"),
        (f'tree ~ dnConstrainedTopology({YULE}, [clade("a", "b", negative=TRUE)])', "VectorMoves()"),
        ("tree ~ dnUniformTopologyBranchLength(taxa, branchLengthDistribution=dnUniform(0, 0.1))", "VectorMoves()"),
    ],
)
def test_the_scripts_tree_stays_if_it_chose_it_or_its_prior_forbids_the_other(rev, declaration, moves):
    (tree,) = first_trees(rev, declaration, moves)
    own = dendropy.Tree.get(data=rev("print(tree)"), schema="newick")
    assert clades(tree) == clades(own)
    assert splits(tree) != SPLITS


def test_starts_differ_where_the_data_leave_a_choice(rev):
    rev('tree ~ dnUniformTopology(["a", "b", "c", "d", "e", "f", "g", "h"])')
    like, rng = rev.workspace.variables["tree"].value, np.random.default_rng(1)
    noise = Characters(np.eye(4, dtype=bool), rng.integers(4, size=(8, 30), dtype=np.uint16), np.ones(30))
    trees = [stepwise_tree(rng, like, [noise], Constraints()) for _ in range(10)]
    assert len({frozenset(splits(dendropy.Tree.get(data=str(tree), schema="newick"))) for tree in trees}) > 3
