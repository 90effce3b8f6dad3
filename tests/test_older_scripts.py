"""Spellings and habits of published scripts, some of them written for RevBayes before 1.4.0."""

import pytest
from scipy import stats

from revlite.errors import RevError
from revlite.tables import read_log

TREE = 'tree <- readTrees(text="(((a:1,b:1):1,c:2):1,d:3);")[1]; taxa <- tree.taxa()\n'
TRACE = TREE + 'other <- readTrees(text="(((a:1,c:1):1,b:2):1,d:3);")[1]; trees <- [other, other, other, tree]\n'
TABLE = 'write("taxon\\tx\\ty\\na\\t0\\t0\\nb\\t0\\t1\\nc\\t0\\t2\\nd\\t0\\t1", filename="traits.tsv")\n'
TRAITS = TABLE + 'data <- readCharacterDataDelimited("traits.tsv", type="Standard", stateLabels="012", header=TRUE)\n'
FBD = "originAge=4, lambda=1, mu=0.5, psi=0.2, rho=1, taxa=taxa"
DENSITY = "; x.setValue(tree); x.lnProbability()"


@pytest.mark.parametrize(
    ("before", "template", "old", "new"),
    [
        (TREE, f"x ~ @({FBD})" + DENSITY, "dnFossilizedBirthDeathProcess", "dnFBDP"),
        (TREE, f"x ~ @({FBD})" + DENSITY, "dnSerialSampledBirthDeath", "dnFBDP"),
        (TREE, "x ~ dnUniformTopology(@); x.lnProbability()", "names=tree.names()", "taxa=taxa"),
        (TREE, 'fnPruneTree(tree, @=v("a", "c"))', "pruneTaxa", "prune"),
        (TREE, "fnPruneTree(tree, @)", 'retain=v("b", "d")', 'prune=v("a", "c")'),
        (TREE, f"x ~ dnFBDP({FBD.replace('0.2', '[0.2, 0.7]')}, @=1.5)" + DENSITY, "psiTimes", "phiTimeline"),
        (TREE, "clade(@taxa, age=3)", "taxa=", ""),
        (TRACE, "@(tree, other)", "symDiff", "symmetricDifference"),
        (TRACE, "mapTree(@)", "treeTrace(trees), burnin=3", "treeTrace([tree], burnin=0)"),
        (TRACE, "treeTrace(@=trees).size()", "branch_length_trees", "trees"),
        (TRACE, "x ~ dnEmpiricalTree(@); x", "burnin=3, treeTrace(trees)", "treeTrace([tree], burnin=0)"),
        (TRACE, "treeTrace(trees).computeEntropy(1.0@)", ", num_taxa=4", ""),
        (TABLE, 'readCharacterDataDelimited("traits.tsv", stateLabels=3, @=TRUE).nchar()', "headers", "header"),
        (TRAITS, "data.@()[3].nchar()", "setNumStatesVector", "getNumStatesVector"),
        (TRAITS, 'data.excludeTaxa(@="a"); data', "taxon", "taxa"),
        (
            TRAITS,
            "seed(3); copy = data; copy.@(0.5); copy.show()",
            "removeRandomSites",
            "replaceRandomSitesByMissingData",
        ),
        ("", "fnWAG(@=simplex(1:20))", "baseFrequencies", "aaFrequencies"),
        ("", "dbinomial(3, p=0.4, @=10)", "n", "size"),
        ("", "dnbinomial(3, p=0.4, @=10)", "r", "size"),
        ("", "x ~ dnMultinomial(simplex(1, 2), @=7); sum(x)", "n", "size"),
        ("", "x ~ @(1, 10); x.setValue(2); x.lnProbability()", "dnLogUniform", "dnLoguniform"),
        ("", "@(3, 10)", "fnDPPConcFromMean", "fnDppConcFromMean"),
    ],
)
def test_an_old_spelling_means_the_same(rev, before, template, old, new):
    rev(before)
    assert rev(template.replace("@", old)) == rev(template.replace("@", new)) != ""


@pytest.mark.parametrize("monitor", ['mnModel("x.log")', 'mnFile("x.log", x)', 'mnFile(x, "x.log")'])
def test_a_file_name_needs_no_label(rev, monitor):
    rev(f"x ~ dnNormal(0, 1); mvi = 1; moves[mvi++] = mvSlide(x); mcmc(model(x), moves, [{monitor}]).run(3)")
    assert (rev.folder / "x.log").read_text().splitlines()[0].split()[-2:] == ["Prior", "x"]


def test_a_number_passes_an_optional_parameter_for_a_required_one(rev):
    rev(TREE + "age ~ dnUniform(1, 5)")
    by_position = rev("x ~ dnBDP(1, 0.5, age, taxa)" + DENSITY)
    assert by_position == rev("x ~ dnBDP(lambda=1, mu=0.5, rootAge=age, taxa=taxa)" + DENSITY)


def test_tune_comes_before_the_other_switches_of_a_move(rev):
    rev("x ~ dnNormal(0, 1); move = mvMirror(x, 5, 10, 100, 0.0, 1.0, FALSE)")
    move = rev.workspace.variables["move"].value
    assert (move.settings["tune"], move.keywords["adaptOnly"]) == (False, False)


def test_a_joint_move_with_no_variable_is_left_out(rev):
    rev("x ~ dnNormal(0, 1); mcmc(model(x), [mvSlide(x), mvUpDownSlide(lambda=0.1), mvAVMVN()]).run(5)")
    assert "nothing was added to it: mvUpDownSlide" in rev.notes
    assert "1 move, 1 a generation" in rev.notes


@pytest.mark.parametrize(("rates", "meant"), [("[2, 1, 9, 0.5]", "[2, 1, 0.5]"), ("[2, 1]", "[2, 1, 1]")])
def test_miscounted_episodes_are_paired_with_a_warning(rev, rates, meant):
    rev(TREE)
    law = "x ~ dnEBDP(lambdaRates=@, lambdaTimes=[0.5, 1.5], muRates=0.1, rootAge=3, taxa=taxa)" + DENSITY
    expected = rev(law.replace("@", meant))
    assert not rev.notes
    assert rev(law.replace("@", rates)) == expected
    assert "values for 3 intervals" in rev.notes


def test_characters_with_one_state_have_likelihood_one(rev):
    rev(TREE + TRAITS + "data.setNumStatesPartition(1); rate ~ dnExponential(1)")
    rev('x ~ dnPhyloCTMC(tree, fnJC(1), branchRates=rate, type="Standard"); x.clamp(data)')
    assert rev("data.nchar(); abs(x.lnProbability()) < 1e-12").split() == ["1", "TRUE"]
    rev('mcmc(model(x), [mvScale(rate)], [mnModel("x.log")]).run(20)')
    *_, likelihood, prior, rate = map(float, (rev.folder / "x.log").read_text().splitlines()[-1].split())
    assert (likelihood, prior) == pytest.approx((0, stats.expon.logpdf(rate)), abs=1e-5)


def test_a_missing_joined_log_is_explained(rev):
    rev('x ~ dnNormal(0, 1); mcmc(model(x), [mnModel("x.log")], nruns=2).run(3)')
    with pytest.raises(RevError, match=r"x_run_1\.log.*combine="):
        rev('readTrace("x.log")')


@pytest.mark.parametrize("count", ["shares.size()", "length(rates)", "x.ntips()", "x.taxa().size()"])
def test_a_vector_sized_by_a_changing_one_is_compiled(rev, count):
    rev(TREE + "a ~ dnExp(1); shares := fnDiscretizeBeta(a, a, 4); rates := [a, a]; x ~ dnUniformTimeTree(3, taxa)")
    rev(f"y ~ dnDirichlet(rep(1, {count})); mcmc(model(a, x, y), [mvScale(a), mvNarrow(x), mvBetaSimplex(y)]).run(5)")
    assert "Not compiled" not in rev.notes


def test_a_size_that_changes_is_followed(rev):
    rev("n ~ dnPoisson(3); ones := rep(1, n + 1); count := ones.size(); twice := 2 * count")
    rev('mcmc(model(n), [mvRandomIntegerWalk(n)], [mnFile(n, twice, filename="n.log")]).run(50)')
    n, twice = read_log(rev.folder / "n.log").values[:, -2:].T
    assert len(set(n)) > 1 and list(twice) == list(2 * n + 2)


def test_a_move_on_a_variable_that_was_defined_anew_is_left_out(rev):
    rev("x ~ dnNormal(0, 1); moves = [mvSlide(x)]; y ~ dnExp(1); x := 2 * y; moves.append(mvScale(y))")
    rev("mcmc(model(x), moves).run(5)")
    assert "'x' is no longer stochastic: mvSlide" in rev.notes
    assert "1 move, 1 a generation" in rev.notes


def test_retired_options_get_a_note(rev):
    rev('setOption("collapseSampledAncestors", "false"); setOption("linewidth", "80")')
    assert "tip of length 0" in rev.notes
    assert "'linewidth' is not needed" in rev.notes


def test_a_table_may_mix_tabs_and_spaces(rev):
    rows = [f"living_{i}\t0\t0" for i in range(300)]
    (rev.folder / "taxa.tsv").write_text("\n".join(["taxon\tmin\tmax", *rows, "fossil\t1.5 2.5", "old\t\t3\t4"]))
    assert rev('taxa <- readTaxonData("taxa.tsv"); taxa.size(); taxa[1].getMaxAge()').split() == ["302", "2.5"]


@pytest.mark.parametrize("reader", ["readTrees", "readTreeTrace"])
def test_an_old_encoding_matters_only_in_the_names_of_a_tree(rev, reader):
    text = "#NEXUS\n[drawn by M\xfcller]\nbegin trees; tree one = ((a:1,b:1):1,c:2); end;"
    (rev.folder / "old.tre").write_text(text, encoding="latin-1")
    assert rev(f'{reader}("old.tre").size()').strip() == "1"
    (rev.folder / "old.tre").write_text(text.replace("a:", "\xe4:"), encoding="latin-1")
    with pytest.raises(RevError, match="UTF-8"):
        rev(f'{reader}("old.tre")')


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("dnPhyloCTMC(tree, fnJC(2), observationErrorProbability=0.1)", "'observationErrorProbability' .* not supp"),
        ('mnStochasticCharacterMap(cdbdp=tree, filename="maps.log")', "'cdbdp' .* not supported"),
        (TRAITS + 'tree.dropTip("d"); x ~ dnPhyloCTMC(tree, fnJC(3)); x.clamp(data)', "(?s)'d' .*data.excludeTaxa"),
        ("mvAVMVN().removeVariable(tree)", "'removeVariable' is not supported"),
        ("treeTrace([tree]).computeEntropy(num_taxa=5)", "the trees have 4 taxa"),
    ],
)
def test_what_is_lacking_is_named(rev, script, message):
    with pytest.raises(RevError, match=message):
        rev(TREE + script)
