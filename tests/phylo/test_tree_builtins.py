"""Trees and alignments as scripts and the sampler use them."""

import numpy as np
import pytest
from dendropy.calculate import treemeasure
from newicks import dendropy_trees

from revlite.errors import RevError
from revlite.library.phylo.examples import DATA, TIME_TREE, TRACE, TREE
from revlite.phylo.editing import drop_tips
from revlite.phylo.newick import parse_newick
from revlite.tables import read_log, read_table

SAMPLED = """
tree ~ dnBDP(lambda=1.0, rootAge=2.0, taxa=[taxon("a x"), taxon("b"), taxon("c"), taxon("d")])
for (i in 1:6) changes[i] := tree.branchLength(i) * i
crown := tmrca(tree, clade("a x", "b"))
paired := tree.containsClade(clade("a x", "b"))
above := tree.nodeAge(tree.parent(tree.tipIndex("c")))
total := treeAssembly(tree, changes).treeLength()
pruned := fnPruneTree(tree, "d")
monitors = [mnModel("numbers.log"), mnFile(pruned, filename="pruned.trees"), mnNexus("trees.nex", tree, changes),
            mnExtNewick(tree, changes, filename="noted.trees")]
chain = mcmc(model(tree), monitors, [mvNarrow(tree), mvNodeTimeSlideUniform(tree)])
chain.run(20)
chain.run(20)
"""


def test_logged_formulas_agree_with_the_logged_trees(rev):
    rev(SAMPLED)
    assert "Not compiled" not in rev.notes
    log = read_log(rev.folder / "numbers.log")
    logged = dict(zip(log.names, log.values.T, strict=True))
    noted, pruned = (read_table(rev.folder / f"{name}.trees").rows for name in ("noted", "pruned"))
    for row, tree in enumerate(dendropy_trees([cells[-1] for cells in noted], rooted=True)):
        tree.calc_node_ages()
        crown = tree.mrca(taxon_labels=["a x", "b"])
        changes = [float(node.annotations.get_value("changes", 0)) for node in tree]
        assert changes == pytest.approx([n.edge.length * int(n.annotations.get_value("index")) for n in tree], 1e-6)
        expected = {
            "crown": crown.age,
            "paired": int(len(crown.leaf_nodes()) == 2),
            "above": tree.find_node_with_taxon_label("c").parent_node.age,
            "total": sum(changes),
        }
        assert {name: logged[name][row] for name in expected} == pytest.approx(expected, rel=1e-5)
        (kept,) = dendropy_trees([pruned[row][-1]], rooted=True)
        assert kept.max_distance_from_root() == pytest.approx(tree.mrca(taxon_labels=["a x", "b", "c"]).age)
    assert (rev.folder / "trees.nex").read_text().count("End;") == 1
    share = rev('print(readTreeTrace("trees.nex", burnin=0).cladeProbability(clade("a x", "b")))')
    assert float(share) == pytest.approx(np.mean(logged["paired"]), rel=1e-6)


def test_a_density_reads_pruned_trees_shapes_and_transitions_compiled(rev):
    rev("""
    for (i in 1:7) taxa[i] = taxon("t" + i, age=ifelse(i > 5, 0.3 * i, 0.0))
    tree ~ dnFBDP(originAge=4, lambda=1, mu=0.5, psi=0.5, rho=1, taxa=taxa); rate ~ dnExp(1)
    pruned := fnPruneTree(tree, v("t2", "t6")); total := pruned.treeLength(); imbalance := tree.colless()
    gamma := fnExtantTree(tree).gammaStatistic()
    chance := fnFreeBinary(v(rate, 1.0), rescaled=FALSE).getTransitionProbabilities(3.0)[1][2]
    y ~ dnNormal(total + imbalance + gamma + chance, 100); y.clamp(0)
    mcmc(model(tree), [mnModel("numbers.log"), mnFile(tree, pruned, filename="both.trees")]).run(30)
    """)
    assert "Not compiled" not in rev.notes
    log, trees = read_log(rev.folder / "numbers.log"), read_table(rev.folder / "both.trees")
    logged = dict(zip(log.names, log.values.T, strict=True))
    leaving = logged["rate"] + 1
    assert logged["chance"] == pytest.approx(logged["rate"] / leaving * -np.expm1(-3 * leaving), rel=1e-5)
    for row, cells in enumerate(trees.rows):
        newick, pruned = (cells[trees.header.index(name)] for name in ("tree", "pruned"))
        whole = parse_newick(newick)
        expected = drop_tips(whole, [whole.tip("t2"), whole.tip("t6")])
        np.testing.assert_allclose(parse_newick(pruned).arrays, expected.arrays, atol=1e-9)
        (theirs,) = dendropy_trees([newick], rooted=True)
        living = theirs.extract_tree_without_taxa_labels(["t6", "t7"])
        assert logged["imbalance"][row] == treemeasure.colless_tree_imbalance(living, normalize=None)
        assert logged["gamma"][row] == pytest.approx(treemeasure.pybus_harvey_gamma(living), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TRACE + 'print(tmrca(mapTree(trace, burnin=2), clade("a", "c")))', "1"),
        (TRACE + "print(trace.getTopologyFrequency(trees[2]), trace.isTreeCovered(trees[3], 0.5))", "0.6666667 FALSE"),
        (
            TRACE + "print(annotateTree(trees[1], trace, ages=FALSE).treeLength(), trace.getUniqueClades())",
            "7 {a,b},{a,c}",
        ),
        (TIME_TREE + 'print(tree.getClade(clade("a", "c")).rootAge(), fnExtantTree(tree).treeLength())', "3 12"),
        (TIME_TREE + 'tree.setBranchLength(tree.tipIndex("d"), 0.5); print(tmrca(tree, clade("d")))', "1.5"),
        (TREE + "print(fnTreePairwiseNodalDistances(tree)[1], tree.makeUltrametric().rootAge())", "0,3,3,3,3 5"),
        (TIME_TREE + "level = tree.makeUltrametric(); print(rBDP(1, 1, 0, 1, 2, level.taxa())[1].ntips())", "5"),
        (TIME_TREE + "tree.rescale(3); tree.offset(10); print(tree.taxa()[1].getAge(), tree.nodeAge(1))", "13 13"),
        (TRACE + "print(trace.computeTreeLengths())", "7,10,5"),
        (TIME_TREE + "tree.offset(10); print(mapTree(treeTrace([tree])).rootAge())", "14"),
        (TIME_TREE + "tree.setAge(1, 0.5); print(tree.taxa()[1].getMaxAge())", "0.5"),
        (DATA + "data.excludeMissingSites(); print(data.getInvariantSiteIndices(), data.nchar(), data[4][4])", "1 5 ?"),
        (
            DATA
            + 'other <- data; other.removeTaxa("e"); other.addMissingTaxa("e"); data.applyMissingSitesMask(other)\n'
            'print(data.isSequenceMissing("e"), data.numTaxaMissingSequence(0.1))',
            "TRUE 3",
        ),
    ],
)
def test_worked_examples(rev, text, expected):
    assert rev(text).split() == expected.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TREE + "treeAssembly(tree, rep(0.1, 8))", "7 branches, but the vector has 8"),
        (TREE + "tree.branchLength(9)", "nodes 1 to 8"),
        ('taxon("a", age=Inf)', "must be finite"),
        (DATA + 'data.setTaxonName("a", "x\\ny")', "one line of text"),
        (TREE + "tree.parent(8)", "the root"),
        (TREE + 'tree.reroot(clade("a", "c"))', "do not form a clade"),
        (TREE + 'tree.setTaxonName("a", "b")', "already a taxon named 'b'"),
        (TIME_TREE + 'tmrca(tree, clade("a", "fosil"))', "Did you mean 'fossil'"),
        (DATA + "data.excludeCharacter(7)", "characters 1 to 6"),
        (TRACE + 'trace.setOutgroup(clade("a"))', "Only unrooted trees"),
    ],
)
def test_mistakes_are_explained(rev, text, message):
    with pytest.raises(RevError, match=message):
        rev(text)


@pytest.mark.parametrize("tips", ["a:1,b:1,c:1", "a:1,b:1,c:1,d:1,e:1,f:1", "a:1,f:1,g:1", "a:1,b:1,c:1,d:1,e:1"])
def test_the_line_that_an_error_offers_makes_the_taxa_match(rev, tips):
    rev(DATA + f'genes <- data; clear(data); genes.excludeTaxa("e"); psi <- readTrees(text="({tips});")[1]')
    with pytest.raises(RevError, match="but not in the") as error:
        rev("x ~ dnPhyloCTMC(psi, fnJC(4)); x.clamp(genes)")
    rev(error.value.message.splitlines()[-1] + "; x.clamp(genes)")
    assert float(rev("x.lnProbability()")) < 0


@pytest.mark.parametrize("vector", ["genes <- [data, data]", "genes[1] <- data; genes[2] <- data"])
def test_that_line_names_the_element_of_a_vector(rev, vector):
    rev(DATA + TREE + vector + '; genes[2].removeTaxa("a"); x ~ dnPhyloCTMC(tree, fnJC(4))')
    with pytest.raises(RevError, match=r"genes\[2\].addMissingTaxa\(tree.taxa\(\)\)$"):
        rev("x.clamp(genes[2])")


def test_a_tree_prior_prints_in_words(rev):
    assert rev(TREE + "dnCoalescent(1, tree.taxa())").strip() == "Distribution of a TimeTree"
