"""`summary` on simulated logs whose faults are known."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from revlite.errors import RevError


def noise(*shape):
    return np.random.default_rng(1).standard_normal(shape)


def write_log(rev, name, **columns):
    table = np.column_stack([np.arange(len(next(iter(columns.values())))), *columns.values()])
    np.savetxt(rev.folder / name, table, delimiter="\t", header="\t".join(["Iteration", *columns]), comments="")


def row(text, name):
    return [float(cell) for line in text.splitlines() if line.startswith(name + " ") for cell in line.split()[1:]]


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "source", ['"a.log"', '["a_run_1.log", "a_run_2.log"]', 'readTrace("a.log", nruns=2)', '"all.log"']
)
def test_the_figures_agree_with_arviz(rev, source):
    runs = np.exp(lfilter([0.3], [1, -0.5], noise(2, 2000)))
    for number, run in enumerate(runs, 1):
        write_log(rev, f"a_run_{number}.log", x=run)
    write_log(rev, "all.log", Replicate_ID=np.tile([0, 1], 2000), x=runs.T.ravel())
    text, kept = rev(f"summary({source}, mass=0.9)"), runs[:, 500:]
    expected = [kept.mean(), kept.std(ddof=1), np.median(kept), *array_stats.hdi(kept.ravel(), 0.9)]
    expected += [array_stats.ess(kept, method="mean"), array_stats.rhat(kept, method="rank")]
    assert row(text, "x") == pytest.approx(np.array(expected), rel=1e-3)
    assert "No sign of trouble" in text and "Iteration" not in text


@pytest.mark.parametrize(
    ("faulty", "finding"),
    [
        (lfilter([1], [1, -0.99], noise(2000)), "(ESS) is under 200 for bad."),
        (noise(2000) + (np.arange(2000) < 700), "the end of a run differ for bad."),
        (np.ones(2000), "Never changed: bad."),
        (np.where(np.arange(2000) == 1500, np.nan, 1), "samples of bad are infinite or not a number"),
    ],
)
def test_it_names_what_is_wrong(rev, faulty, finding):
    write_log(rev, "a.log", good=noise(2000), bad=faulty)
    assert finding in words(rev('summary("a.log")'))


def test_more_burnin_cures_a_bad_start(rev):
    write_log(rev, "a.log", x=noise(2000) + (np.arange(2000) < 700))
    assert "No sign of trouble" in rev('summary("a.log", burnin=700)')


def test_runs_that_disagree_and_differ_in_length(rev):
    write_log(rev, "a.log", x=noise(1000))
    write_log(rev, "b.log", x=noise(2000) + 1)
    text = words(rev('summary(["a.log", "b.log"], burnin=0)'))
    assert "the runs disagree about x" in text and "the last 1,000 samples of each of 2 runs" in text


def test_a_very_short_log_is_not_called_converged(rev):
    write_log(rev, "a.log", x=noise(3))
    assert "too few samples" in rev('summary("a.log")')


def test_a_finished_run(rev):
    rev("x ~ dnNormal(5, 2); chain = mcmc(model(x), [], nruns=2); chain.run(20000)")
    assert row(rev("summary(chain)"), "x")[:5] == pytest.approx([5, 2, 5, 1.08, 8.92], abs=0.3)


def test_distributions_and_vectors(rev):
    assert "mean 2 sd 2 median 1.3863 central 50% 0.57536 to 2.7726" in words(rev("summary(dnExp(0.5), mass=0.5)"))
    assert "1 0.25 0.19365 2 0.75 0.19365" in words(rev("summary(dnDirichlet([1, 3]))"))
    assert "size 5 mean 3 sd 1.5811 median 3 central 50% 2 to 4 range 1 to 5" in words(rev("summary(1:5, mass=0.5)"))


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("summary([])", "empty"),
        ("summary([1, 0/0])", "element 2 is NaN"),
        ("summary([1, 2], mass=1)", "mass between"),
        ('summary("none.log")', "no file"),
        ('summary(["a.log", "b.log"])', "differ in 'x'"),
        ('summary("a.log", burnin=10)', "leaves none"),
        ('write("Iteration\\tx\\n", filename="c.log"); summary("c.log")', "no samples"),
        ("x ~ dnNormal(); summary(mcmc(model(x), []))", "fewer than 10 samples"),
    ],
)
def test_refusals(rev, script, message):
    write_log(rev, "a.log", x=noise(10))
    write_log(rev, "b.log", y=noise(10))
    with pytest.raises(RevError, match=message):
        rev(script)


def test_a_variable_may_be_named_like_a_counter(rev):
    rev('state ~ dnNormal(0, 1); mcmc(model(state), [mnModel(filename="a.log")]).run(100)')
    names = [line.split()[0] for line in rev('summary("a.log")').splitlines() if line]
    assert "state" in names and "Iteration" not in names
