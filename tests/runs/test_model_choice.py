"""Marginal likelihoods, prediction, validation and optimisation, against closed forms."""

import json
import math

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from revlite.errors import RevError
from revlite.inference.results.marginal import Stone, path, stepping_stones

COIN = "p ~ dnBeta(1, 1); k ~ dnBinomial(p, 10); k.clamp(7)\n"
TABLE = "state\tpower\tlikelihood\n" + "".join(
    f"{state}\t{power}\t{-10.25 - state - 4 * (1 - power)}\n" for power in (1, 0.5, 0) for state in (1, 2, 3)
)


def numbers(text):
    return [float(word) for word in text.split()]


def test_the_marginal_likelihood_of_the_first_lesson(rev):
    rev("T ~ dnUniform(0, 20); q := Probability(3/4 * (1 - exp(-4/3 * 2 * T / 1500)))")
    rev(" k ~ dnBinomial(q, 878); k.clamp(11)")
    rev('stones = powerPosterior(model(T), filename="p.out", cats=24, sampleFreq=2); stones.run(4000)')
    value, error = numbers(
        rev('estimate = steppingStoneSampler("p.out"); estimate.marginal(); estimate.standardError()')
    )
    exact = integrate.quad(lambda t: stats.binom.pmf(11, 878, 0.75 * -math.expm1(-8 / 3 * t / 1500)) / 20, 0, 20)[0]
    assert math.log(exact) == pytest.approx(-3.14014, abs=1e-5)
    assert error < 0.02 and value == pytest.approx(-3.14014, abs=4 * error)


@pytest.mark.parametrize("estimator", [stepping_stones, path])
def test_the_standard_error_is_the_spread_of_estimates_from_correlated_samples(estimator):
    rng, powers = np.random.default_rng(1), np.linspace(0, 1, 5) ** 3
    draws = (rng.normal(size=(5, 100)).repeat(4, axis=1) / np.sqrt(1 + powers)[:, None] for _ in range(150))
    found = [estimator([Stone(power, -(x**2) / 2) for power, x in zip(powers, xs, strict=True)]) for xs in draws]
    assert np.mean([each.error for each in found]) == pytest.approx(np.std([each.value for each in found]), rel=0.2)


def test_stones_run_one_by_one_can_be_joined(rev):
    rev(COIN + 'stones = powerPosterior(model(p), filename="p.out", cats=4, alpha=0.5, sampleFreq=1)')
    with pytest.raises(RevError, match="Stone 2 has not been run"):
        rev("stones.runOneStone(1, 2000); stones.summarize()")
    found = rev(
        'for (i in 2:4) stones.runOneStone(i, 2000); stones.summarize(); steppingStoneSampler("p.out").marginal()'
    )
    assert float(found) == pytest.approx(-math.log(11), abs=0.1)


def test_a_file_that_is_cut_anywhere_is_refused_unless_little_is_lost(rev):
    (rev.folder / "p.out").write_text(TABLE)
    whole = rev('pathSampler("p.out").marginal()')
    for size in range(len(TABLE) - len(".25\n")):
        (rev.folder / "p.out").write_text(TABLE[:size])
        with pytest.raises(RevError):
            rev('pathSampler("p.out")')
    for text in (TABLE.strip(), "\ufeff" + TABLE.replace("\n", "\r\n").replace("\t", ",").title()):
        (rev.folder / "p.out").write_bytes(text.encode())
        assert rev('pathSampler("p.out").marginal()') == whole


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (-10, -10.5, "first model is barely"),
        (-12, -10, "second model is positive"),
        (-1, -7, "first model is very strong"),
    ],
)
def test_a_bayes_factor_in_words(a, b, words, rev):
    said, value = rev(f"bayesFactor({a}, {b})").splitlines()
    assert words in said and float(value) == a - b


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("cats=1", "at least 2"), ("powers=[1, 2]", "from 0 to 1"), ("cats=100000", "at most"), ("cats=3", "No sample")],
)
def test_bad_stones(arguments, message, rev):
    with pytest.raises(RevError, match=message):
        rev(f'{COIN} powerPosterior(model(p), filename="p.out", {arguments}).run(50)')


def test_predicted_counts_are_beta_binomial(rev):
    rev(COIN + 'mcmc(model(p), [mnStochasticVariable(filename="a.var", printgen=10)]).run(4000)')
    rev('posteriorPredictiveSimulation(model(p), "sims", readStochasticVariableTrace("a.var", burnin=1)).run()')
    counts = [json.loads(file.read_text()) for file in rev.folder.glob("sims/*/k.txt")]
    assert len(counts) == 400 and rev("k") == "7\n"
    assert (np.mean(counts), np.var(counts)) == pytest.approx(stats.betabinom(10, 8, 4).stats(), rel=0.2)


def test_each_predicted_data_set_gets_its_own_analysis(rev):
    for number, count in ((1, 0), (2, 10)):
        (folder := rev.folder / f"sims/posterior_predictive_sim_{number}").mkdir(parents=True)
        (folder / "k.txt").write_text(f"{count}\n")
    rev(COIN + 'posteriorPredictiveAnalysis(mcmc(model(p), [mnModel(filename="out/a.log")]), "sims").run(3000)')
    means = rev('for (i in 1:2) mean(readTrace("out/posterior_predictive_sim_" + i + "/a.log")[5].getValues())')
    assert numbers(means) == pytest.approx([1 / 12, 11 / 12], abs=0.02)


def test_a_trace_that_lacks_a_variable_is_refused(rev):
    (rev.folder / "a.var").write_text("Iteration\tq\n0\t0.5\n")
    with pytest.raises(RevError, match="no column 'p'"):
        rev(COIN + 'posteriorPredictiveSimulation(model(p), "sims", readStochasticVariableTrace("a.var"))')


@pytest.mark.parametrize(("heat", "verdict"), [(1, "All are within"), (9, "Outside that range: p")])
def test_validation_tells_a_right_sampler_from_a_wrong_one(heat, verdict, rev):
    rev(COIN + f"check = validationAnalysis(mcmc(model(p), [mvSlide(p, weight=3)], likelihoodHeat={heat}), 50)")
    assert verdict in rev("check.run(200); check.summarize()")


VALUES = np.array([1.9, 0.7, 2.6, 1.2, 2.1])
OBSERVED = f"x <- {VALUES.tolist()}; for (i in 1:5) {{ y[i] ~ LAW; y[i].clamp(x[i]) }}\n"
SHAPE = optimize.brentq(lambda a: math.log(a / VALUES.mean()) - special.digamma(a) + np.log(VALUES).mean(), 1, 99)
FITS = {
    "normal": (
        "a ~ dnNormal(0, 1000); b ~ dnExponential(0.01);" + OBSERVED.replace("LAW", "dnNormal(a, b)"),
        [VALUES.mean(), VALUES.std()],
        stats.norm(VALUES.mean(), VALUES.std()).logpdf(VALUES).sum(),
    ),
    "a ridge": (
        "a ~ dnExponential(1); b ~ dnExponential(1);" + OBSERVED.replace("LAW", "dnGamma(a, b)"),
        [SHAPE, SHAPE / VALUES.mean()],
        stats.gamma(SHAPE, scale=VALUES.mean() / SHAPE).logpdf(VALUES).sum(),
    ),
    "the bounds of priors": (
        "a ~ dnUniform(-1, 1); b ~ dnUniform(3, 4);" + OBSERVED.replace("LAW", "dnNormal(a, b)"),
        [1, 3],
        stats.norm(1, 3).logpdf(VALUES).sum(),
    ),
    "the edges of a support": (
        "a ~ dnUniform(-5, 1); b ~ dnUniform(2, 9);" + OBSERVED.replace("LAW", "dnUniform(a, b)"),
        [0.7, 2.6],
        -5 * math.log(1.9),
    ),
    "a simplex": (
        "s ~ dnDirichlet([3, 3, 3]); a := s[1]; b := s[3]; y ~ dnMultinomial(s, 10); y.clamp([3, 7, 0])\n",
        [0.3, 0],
        stats.binom.logpmf(3, 10, 0.3),
    ),
}


@pytest.mark.parametrize(("text", "best", "most"), FITS.values(), ids=FITS)
def test_maximum_likelihood(text, best, most, rev):
    assert numbers(rev(text + "optimize(model(a)); a; b")) == pytest.approx([most, *best], abs=1e-4)
    assert "converge" not in rev.notes


def test_the_posterior_mode_is_set_in_the_model_too(rev):
    found = rev("p ~ dnBeta(3, 5); k ~ dnBinomial(p, 10); k.clamp(7); m = model(p); optimize(m, posterior=TRUE); p")
    assert numbers(found) == pytest.approx(
        [stats.beta.logpdf(9 / 16, 3, 5) + stats.binom.logpmf(7, 10, 9 / 16), 9 / 16]
    )
    assert rev.workspace.variables["m"].value.named["p"].value == pytest.approx(9 / 16)


def test_a_likelihood_without_a_maximum_is_reported(rev):
    rev("sd ~ dnExponential(1); n ~ dnPoisson(2); y ~ dnNormal(1, sd); y.clamp(1); optimize(model(y, n))")
    assert "did not converge" in rev.notes and "'sd'" in rev.notes and "left as they were: n" in rev.notes


def test_simulated_counts_are_written_as_whole_numbers(rev):
    rev("""p ~ dnDirichlet([1, 1, 1]); counts ~ dnMultinomial(p, 30); counts.clamp([4, 19, 7])
        chain = mcmc(model(p), [mnStochasticVariable(filename="a.var", printgen=10)]); chain.run(10)
        posteriorPredictiveSimulation(model(p), "sim", readStochasticVariableTrace("a.var")).run()
        posteriorPredictiveAnalysis(chain, "sim").run(1)""")
    text = (rev.folder / "sim/posterior_predictive_sim_1/counts.txt").read_text()
    assert sum(map(int, text.strip("[]\n").split(","))) == 30
