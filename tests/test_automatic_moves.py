"""Joint moves on numbers keep known distributions, and what is chosen is said in Rev that runs."""

import re

import numpy as np
import pytest
from scipy.special import digamma, polygamma

from revlite.errors import RevError
from revlite.maths.diagnostics import effective_size, standard_error

MIXED = """
g ~ dnGamma(3, 2); n ~ dnNormal(g, 0.2); p ~ dnBeta(2, 5); u ~ dnUniform(-1, 3); s ~ dnDirichlet([1, 2, 4])
for (i in 1:3) { r[i] ~ dnGamma(2, 1); z[i] ~ dnNormal(n, 1) }
figures := [ln(g), n, n * n, p, u, u * u, ln(s[1]), s[3], ln(r[1]), sum(r), z[1], z[1] * z[2]]
alone = [mvScale(g), mvSlide(n), mvSlide(p), mvSlide(u), mvBetaSimplex(s), mvVectorSingleElementScale(r, weight=2),
         mvVectorSingleElementSlide(z, 3, weight=2)]
"""
SQUARE = 3 + 0.04
MIXED_MEANS = [digamma(3) - np.log(2), 1.5, SQUARE, 2 / 7, 1, 7 / 3, digamma(1) - digamma(7), 4 / 7]
MIXED_MEANS += [digamma(2), 6, 1.5, SQUARE]
EFFECTS = """
m ~ dnNormal(1, 1); sd ~ dnGamma(4, 4); rate ~ dnGamma(5, 1)
for (i in 1:4) { x[i] ~ dnNormal(m, sd); y[i] ~ dnLognormal(m, sd); w[i] ~ dnExponential(rate) }
figures := [m, m * m, ln(sd), x[1] * x[1], ln(y[2]) * ln(y[2]), ln(rate) * ln(rate), ln(w[1])]
"""
EFFECT_MEANS = [1, 2, digamma(4) - np.log(4), 3.25, 3.25, digamma(5) ** 2 + polygamma(1, 5), digamma(1) - digamma(5)]


def sampled(rev, moves, generations, options=""):
    period = 1 + generations // 6000
    rev(f'chain = mcmc(model(figures), [mnFile(figures, filename="run.log", printgen={period})], {moves}{options})')
    rev(f"chain.run({generations})")
    return np.loadtxt(rev.folder / "run.log", skiprows=generations // period // 10)[:, 4:]


def assert_means(chain, expected):
    errors = np.array([standard_error(column) for column in chain.T])
    assert np.all(np.abs(chain.mean(axis=0) - expected) <= 4.5 * errors), (chain.mean(axis=0), expected)


def chosen(rev):
    """The lines that the last run printed under "Automatic moves"."""
    lines = rev.notes.rpartition("Automatic moves:\n")[2].splitlines()
    return "\n".join(lines[: next((at for at, line in enumerate(lines) if not line.startswith("  ")), None)])


@pytest.mark.parametrize("together", ["", "together=r, ", "together=z, "])
def test_the_learned_joint_move_keeps_the_prior(rev, together):
    rev(f"{MIXED}alone.append(mvLearnedJoint(g, n, p, u, s, {together}weight=8))")
    assert_means(sampled(rev, "alone", 12000), MIXED_MEANS)


def test_the_learned_joint_move_keeps_the_prior_given_a_tree(rev):
    rev('tree ~ dnCoalescent(1, [taxon("A"), taxon("B")]); rate ~ dnGamma(3, tree.treeLength())')
    rev("figures := [ln(tree.rootAge()), rate * tree.treeLength()]")
    moves = "[mvScale(rate), mvRootTimeScaleBactrian(tree), mvLearnedJoint(together=rate, given=tree, weight=4)]"
    assert_means(sampled(rev, moves, 12000), [digamma(1), 3])


def test_a_tree_that_never_changes_does_not_stop_the_learning(rev):
    rev('tree <- readTrees(text="(a:1,b:1);")[1]; rate ~ dnGamma(3, 1); figures := [rate]')
    chain = sampled(rev, "[mvScale(rate, 0.3), mvLearnedJoint(together=rate, given=tree)]", 4000)
    assert effective_size(chain[:, 0]) > 500


def test_parameters_that_carry_their_effects_keep_the_prior(rev):
    rev(EFFECTS)
    carrying = ["m, x, shift=1", "m, y, shift=1", "sd, x, stretch=1", "sd, y, stretch=0.5", "rate, w, shift=-1"]
    moves = [f"mvWithEffects({arguments}, sigma=0.5)" for arguments in carrying]
    moves += [f"mvVectorSingleElement{kind}, 3, weight=4)" for kind in ("Slide(x", "Scale(y", "Scale(w")]
    assert_means(sampled(rev, f"[{', '.join(moves)}]", 20000), EFFECT_MEANS)


def test_effects_are_found_and_the_printed_moves_run(rev):
    rev(EFFECTS)
    assert_means(sampled(rev, "VectorMoves()", 5000), EFFECT_MEANS)
    script = chosen(rev)
    for found in ("x=m, effects=y, shift=1", "x=sd, effects=x, stretch=1", "x=rate, effects=w, shift=-1"):
        assert found in script
    assert "for (i in 1:4) moves.append(mvSlideBactrian(x=x[i]))" in script
    rev(f"moves = VectorMoves()\n{script}")
    before = len(rev.notes)
    sampled(rev, "moves", 20)
    assert "Automatic moves" not in rev.notes[before:]


def test_nested_and_long_vectors_are_printed_briefly_and_paste_back(rev):
    rev(
        "m ~ dnNormal(0, 1); for (g in 1:9) for (r in 1:5) { x[g][r] ~ dnNormal(m, 1); y[g][r] ~ dnNormal(x[g][r], 1) }"
    )
    rev("for (g in 1:9) for (r in 1:5) y[g][r].clamp(0.0)")
    ours = rev("chain = mcmc(model(m)); chain.run(1); chain.operatorSummary()")
    script = chosen(rev)
    assert "for (j in 1:9) for (i in 1:5) moves.append(mvSlideBactrian(x=x[j][i]" in script
    assert "mvLearnedJoint(m, x, weight" in script
    pasted = rev(
        f"moves = VectorMoves()\n{script}\nchain = mcmc(model(m), moves); chain.run(1); chain.operatorSummary()"
    )
    assert sorted(re.findall(r"^mv\w+ +\S+", pasted, re.M)) == sorted(re.findall(r"^mv\w+ +\S+", ours, re.M))


def test_a_learned_move_is_given_others_to_learn_from(rev):
    rev("a ~ dnNormal(1, 1); b ~ dnNormal(a, 1); b.setValue(9.0); figures := [a, b * b]")
    assert_means(sampled(rev, "[mvLearnedJoint(a, b)]", 2000), [1, 3])
    assert "Fixed" not in rev.notes


@pytest.mark.parametrize("schedule", ["random", "sequential"])
def test_a_ridge_through_many_effects_mixes(rev, schedule):
    """Each y tells only of slope + effect, so the posterior of the slope is normal with a known variance."""
    rev("slope ~ dnNormal(0, 1); centre ~ dnNormal(0, 1); figures := [slope, slope * slope]")
    rev("for (i in 1:50) { e[i] ~ dnNormal(centre, 0.1); y[i] ~ dnNormal(slope + e[i], 0.1); y[i].clamp(0.0) }")
    chain = sampled(rev, "VectorMoves()", 4000, f', moveschedule="{schedule}"')
    assert_means(chain, [0, 1 - 1 / (2 + 0.02 / 50)])
    assert effective_size(chain[:, 0]) > 400


def test_vectors_of_counts_keep_their_prior(rev):
    rev("k ~ dnIID(3, dnPoisson(2)); m ~ dnMultinomial(simplex(1, 1, 2), 6)")
    rev("figures := 1.0 * [k[1], k[3] * k[3], m[1], m[3]]")
    assert_means(sampled(rev, "VectorMoves()", 5000), [2, 6, 1.5, 3])
    with pytest.raises(RevError, match="together with their sum"):
        rev("n ~ dnPoisson(4); free ~ dnMultinomial(simplex(1, 2), n); mcmc(model(n))")


def test_a_point_mass_is_in_no_joint_move(rev):
    rev("p ~ dnPointMass(2.5); a ~ dnNormal(p, 1); b ~ dnNormal(a, 1); figures := [a, b]")
    assert_means(sampled(rev, "VectorMoves()", 2000), [2.5, 2.5])
    assert "mvLearnedJoint(a, b," in rev.notes


def test_a_vector_with_a_hole_gets_moves(rev):
    rev("m ~ dnNormal(0, 1); for (i in 2:5) x[i] ~ dnNormal(m, 1); figures := [m, x[2] * x[2]]")
    assert_means(sampled(rev, "VectorMoves()", 3000), [0, 2])


def test_a_node_fixed_by_set_value_is_in_no_joint_move(rev):
    rev(EFFECTS + "sd.setValue(0.5); x[2].setValue(0.25); figures := [sd, x[2], m]")
    chain = sampled(rev, "VectorMoves()", 200)
    assert (chain[:, :2] == [0.5, 0.25]).all()
    assert chain[:, 2].std() > 0


@pytest.mark.parametrize(
    ("move", "complaint"),
    [
        ("mvLearnedJoint(g, tune=FALSE)", "tune=FALSE"),
        ("mvLearnedJoint()", "no variable"),
        ("mvLearnedJoint(r[1], together=r)", "twice"),
        ("mvLearnedJoint(g, together=s)", "sum of 1"),
        ("mvLearnedJoint(g, along=n)", "needs 'together'"),
        ("mvLearnedJoint(g, together=z, shift=2)", "needs 'along'"),
        ("mvWithEffects(z[1], z)", "twice"),
    ],
)
def test_a_joint_move_that_cannot_work_is_refused(rev, move, complaint):
    with pytest.raises(RevError, match=complaint):
        rev(MIXED + move)


@pytest.mark.parametrize(
    "move",
    [
        "mvLearnedJoint(sd, together=x, along=m",
        "mvLearnedJoint(together=y, along=m",
        "mvLearnedJoint(together=w, along=rate, shift=-1",
    ],
)
def test_a_parameter_that_goes_along_keeps_the_prior(rev, move):
    moves = ["mvSlide(m)", "mvScale(sd)", "mvScale(rate)", f"{move}, weight=4)"]
    moves += [f"mvVectorSingleElement{kind}, 3, weight=4)" for kind in ("Slide(x", "Scale(y", "Scale(w")]
    rev(EFFECTS)
    assert_means(sampled(rev, f"[{', '.join(moves)}]", 15000), EFFECT_MEANS)


def weights_after(rev, generations, moves="VectorMoves()", options=""):
    """By move and variable, from the operator summary."""
    rev(f"chain = mcmc(model(a), {moves}{options}); chain.run({generations})")
    rows = [re.split(r"\s\s+", line) for line in rev("chain.operatorSummary()").splitlines()]
    return {(row[0], row[1]): float(row[2]) for row in rows if row[0].startswith("mv")}


RIDGE = "a ~ dnNormal(0, 1); b ~ dnNormal(a, 0.01); y ~ dnNormal(b, 1); y.clamp(0.0)"


def test_weight_goes_to_the_move_that_gains_most(rev):
    rev(RIDGE)
    weights = weights_after(rev, 2000)
    assert weights["mvSlideBactrian", "a"] < 0.1 * weights["mvLearnedJoint", "a, b"]


def test_weights_stay_if_the_script_or_its_schedule_sets_them(rev):
    rev(RIDGE)
    assert set(weights_after(rev, 500, "[mvSlide(a), mvSlide(b), mvLearnedJoint(a, b)]").values()) == {1}
    assert weights_after(rev, 500, options=', moveschedule="sequential"')["mvSlideBactrian", "a"] == 1


def test_a_ridge_does_not_starve_the_effects_that_it_carries(rev):
    """Half of each effect's variance is its own."""
    rev("a ~ dnNormal(0, 0.1); for (i in 1:250) { e[i] ~ dnNormal(a, 0.1); y[i] ~ dnNormal(e[i], 9); y[i].clamp(0.0) }")
    rev("figures := [e[1], e[2], e[3]]")
    assert min(map(effective_size, sampled(rev, "VectorMoves()", 2000).T)) > 200
