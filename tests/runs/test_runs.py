"""Replicates, coupled chains, stopping rules, and how a run treats its files and Ctrl-C."""

import dataclasses
import re
import signal

import dendropy
import numpy as np
import pytest
from scipy import stats

from revlite.errors import RevError
from revlite.inference.analyses import replicates, stopping
from revlite.inference.results.agreement import split_spread
from revlite.inference.running.job import Leg
from revlite.inference.storage import logs
from revlite.inference.storage.output import open_alone, reserved
from revlite.phylo.newick import parse_newick
from revlite.tables import read_log

COUNT = "rate ~ dnGamma(2, 1); k ~ dnPoisson(rate); k.clamp(4)\n"
CHAIN = COUNT + 'chain = mcmc(model(rate), [mnModel(filename="a.log")], [mvScale(rate)])\n'
TREES = 'tree ~ dnUniformTopologyBranchLength([taxon("a"), taxon("b"), taxon("c"), taxon("d")], dnExponential(10))\n'


def generations(path):
    return read_log(path).values[:, 0].tolist()


def test_ctrl_c_leaves_whole_lines_and_run_goes_on(rev, signal_after):
    rev(CHAIN)
    signal_after(3, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        rev("chain.run(1000000000)")
    reached = int(generations(rev.folder / "a.log")[-1])
    assert reached and (rev.folder / "a.log").read_text().endswith("\n")
    rev("chain.run(10)")
    assert generations(rev.folder / "a.log") == list(range(reached + 11))


def test_runs_that_were_stopped_apart_end_together(rev):
    rev(CHAIN.replace("[mvScale(rate)]", "nruns=2") + 'chain.run(10, checkpointFile="a.ckp")')
    early = (rev.folder / "a_run_2.ckp").read_bytes()
    rev('chain.run(3000, checkpointFile="a.ckp")')
    (rev.folder / "a_run_2.ckp").write_bytes(early)
    rev('chain.initializeFromCheckpoint("a.ckp"); chain.run(5)')
    assert generations(rev.folder / "a_run_1.log") == generations(rev.folder / "a_run_2.log") == list(range(3016))


def test_run_goes_on_after_a_full_disk(rev, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    rev(CHAIN + "chain.run(5)")
    with monkeypatch.context() as patch, pytest.raises(RevError, match="No space left"):
        patch.setattr(logs, "append_whole", refuse)
        rev("chain.run(5)")
    rev("chain.run(5)")
    assert generations(rev.folder / "a.log") == list(range(16))


def test_a_combined_log_is_never_left_half_written(rev, monkeypatch):
    def half(*_):
        yield "Iteration"
        raise OSError(28, "No space left on device")

    rev(CHAIN.replace("[mvScale(rate)]", 'nruns=2, combine="mixed"') + "chain.run(5)")
    before = (rev.folder / "a.log").read_text()
    monkeypatch.setattr(replicates, "combined", half)
    with pytest.raises(RevError, match="No space left"):
        rev("chain.run(5)")
    assert (rev.folder / "a.log").read_text() == before and len(list(rev.folder.iterdir())) == 3


def test_an_earlier_process_s_log_is_kept_once(rev):
    (rev.folder / "a.log").write_text("precious")
    rev((CHAIN + "chain.run(5)\n") * 2)
    assert [file.read_text() for file in (rev.folder / ".revlite-backups").iterdir()] == ["precious"]
    assert "Moved the earlier a.log" in rev.notes


def test_backups_can_be_turned_off(rev):
    (rev.folder / "a.log").write_text("old")
    rev('setOption("backups", "false");' + CHAIN + "chain.run(5)")
    assert [file.name for file in rev.folder.iterdir()] == ["a.log"] and len(generations(rev.folder / "a.log")) == 6


def test_a_file_that_is_being_written_is_left_alone(rev):
    with open_alone(rev.folder / "a.log") as other:
        other.write(b"theirs")
        with pytest.raises(RevError, match="Another run is writing"):
            rev(CHAIN + "chain.run(5)")
    assert (rev.folder / "a.log").read_text() == "theirs"


def test_a_checkpoint_has_one_writer(rev):
    with reserved(rev.folder / "a.ckp"), pytest.raises(RevError, match=r"Another run is writing '.*/a\.ckp'"):
        rev(CHAIN + 'chain.run(5, checkpointFile="a.ckp")')
    assert not list(rev.folder.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('mcmc(model(rate), [mnModel(filename="a.log"), mnFile(rate, filename="./a.log")])', "Two monitors"),
        ('chain.run(5, checkpointFile="a.log")', "Two monitors or checkpoints"),
        ("chain.run(5, checkpointInterval=2)", "needs a checkpointFile"),
        ('chain.run(5, checkpointFile=".")', "is a folder"),
        ("chain.run()", "needs a number of generations"),
        ('chain.run(rules=[srMinESS(10, "b.log")])', "no monitor of this analysis writes"),
        ('chain.run(rules=[srGelmanRubin(1.1, "a.log")])', "nruns=2"),
        ("mcmcmc(model(rate), heats=[0.5, 0.2])", "one of them must be 1"),
        ("mcmcmc(model(rate), nchains=3, heats=[1, 0.2])", "each of its 3 chains"),
        ("mcmc(model(rate), nruns=1000000)", "at most 200"),
    ],
)
def test_bad_requests(text, message, rev):
    with pytest.raises(RevError, match=message):
        rev(CHAIN + text)


def test_a_chain_that_cannot_start_names_the_node_and_its_parents(rev):
    with pytest.raises(RevError) as refusal:
        rev("top ~ dnUniform(0, 1); y ~ dnUniform(0, top); y.clamp(3); mcmc(model(y), ntries=7)")
    assert re.search(r"'y' has density 0 after 7 tries.*y = 3\n  top = 0\.\d+", refusal.value.message, re.DOTALL)


def test_combined_tree_logs_read_as_one_trace(rev):
    moves = "[mvNNI(tree), mvBranchLengthScale(tree)]"
    rev(
        f'{TREES} chain = mcmc(model(tree), [mnFile(tree, filename="t.trees")], {moves}, nruns=2, combine="sequential")'
    )
    assert "standard deviation of split frequencies" in rev("chain.run(40)")
    trees = [re.findall(r"\(.*;", (rev.folder / f"t{tag}.trees").read_text()) for tag in ("_run_1", "_run_2", "")]
    assert trees[0] != trees[1] and trees[0] + trees[1] == trees[2]
    assert rev('readTreeTrace("t.trees", treetype="non-clock", burnin=0).size()') == "82\n"


def test_the_spread_of_splits_agrees_with_dendropy(rev):
    rev('for (i in 1:6) taxa[i] = taxon("t" + i); tree ~ dnUniformTopology(taxa)')
    law, rng = rev.workspace.variables["tree"].law, np.random.default_rng(1)
    trees = [[law.draw(rng) for _ in range(15)] for _ in range(3)]
    names, shares = dendropy.TaxonNamespace(), []
    for run in trees:
        read = dendropy.TreeList.get(data="".join(map(str, run)), schema="newick", taxon_namespace=names)
        splits = [each.split_bitmask for tree in read for each in tree.encode_bipartitions() if not each.is_trivial()]
        shares.append(np.bincount(splits, minlength=64) / 15)
    expected = np.std(shares, axis=0, ddof=1)[np.max(shares, axis=0) >= 0.1].mean()
    assert split_spread(np.array([[tree.arrays.parent for tree in run] for run in trees]), False) == pytest.approx(
        expected
    )


def test_the_root_counts_only_in_rooted_trees():
    parents = np.array([[parse_newick(text).arrays.parent] for text in ("(((a,b),c),d);", "((a,b),(c,d));")])
    assert split_spread(parents, rooted=True) == pytest.approx(2 / 3 * np.sqrt(0.5))


@pytest.mark.parametrize("swaps", ['swapMethod="neighbor"', 'swapMethod="random", swapMode="multiple", tuneHeat=TRUE'])
def test_the_cold_chain_samples_the_posterior(swaps, rev):
    chain = (
        f'mcmcmc(model(rate), [mnModel(filename="a.log", printgen=4)], nchains=3, deltaHeat=2, swapInterval=2, {swaps})'
    )
    rev(f"{COUNT} chain = {chain}; chain.run(4000)")
    assert stats.kstest(read_log(rev.folder / "a.log").values[50:, -1], stats.gamma(6, scale=0.5).cdf).pvalue > 0.001


@pytest.mark.parametrize("tuning_interval", [0, 35])
def test_coupled_chains_do_not_depend_on_where_they_pause(tuning_interval, rev):
    rev("""x ~ dnNormal(0, 1); y ~ dnNormal(x, 1); monitors = [mnModel(filename="a.log", printgen=3)]
        chain = mcmcmc(model(x), monitors, tuneHeat=TRUE, swapMethod="both", swapInterval=9, swapInterval2=20)""")
    steady = rev.workspace.variables["chain"].value.jobs[0]
    steady.legs = [Leg(0, 1500, tuning_interval, is_logged=True)]
    broken, rng = dataclasses.replace(steady), np.random.default_rng(1)
    while not steady.is_done:
        steady.turn(1500, 1)
    while not broken.is_done:
        broken.turn(
            broken.position + int(rng.choice([2, 7, 200])), rng.choice([2e-5, 1e-4, 1]), int(rng.integers(1, 3))
        )
        if rng.random() < 0.1:
            broken.sleep()
    assert "".join(piece.text for piece in broken.outbox) == "".join(piece.text for piece in steady.outbox)
    assert np.array_equal(broken.wake().heats, steady.wake().heats) and broken.chain.age == steady.chain.age == 1500


def test_a_fault_between_two_swaps_is_reported(rev):
    rev("few <- 1:6; n ~ dnPoisson(1); n.setValue(0); pick := few[n + 1]; y ~ dnNormal(pick, 10); y.clamp(1)")
    with pytest.raises(RevError, match="out of range"):
        rev("mcmcmc(model(y), [mvRandomIntegerWalk(n)], deltaHeat=0.01).run(1000000)")


def test_tuned_heats_reach_their_target(rev):
    rev("for (i in 1:8) x[i] ~ dnNormal(0, 1)")
    rev("chain = mcmcmc(model(x), nchains=3, deltaHeat=0.01, swapInterval=1, tuneHeat=TRUE, tuneHeatTarget=0.4)")
    rev("chain.burnin(2000, 100)")
    ladder = rev.workspace.variables["chain"].value.jobs[0].wake()
    # At heat h, minus the log density is gamma with shape 4 and rate h.
    cold, warm = stats.gamma(4).rvs((2, 100_000), random_state=1) / ladder.heats[:2, None]
    assert np.exp(np.minimum(0, (1 - ladder.heats[1]) * (cold - warm))).mean() == pytest.approx(0.4, abs=0.15)


def test_timed_runs_end_at_one_generation(rev):
    rev(CHAIN.replace("[mvScale(rate)]", "nruns=3") + "chain.run(rules=[srMaxTime(0.05)])")
    assert len({generations(rev.folder / f"a_run_{run}.log")[-1] for run in (1, 2, 3)}) == 1


@pytest.mark.parametrize(
    "test",
    [
        lambda runs: stopping.enough_samples(800, runs),
        lambda runs: stopping.runs_agree(1.01, runs),
        lambda runs: stopping.ends_agree(0.01, 0.1, 0.5, runs),
        lambda runs: stopping.means_agree(0.01, runs),
    ],
)
def test_convergence_tests_pass_noise_and_fail_a_run_that_has_moved(test):
    runs = np.random.default_rng(1).normal(size=(2, 1000))
    assert test(runs)
    runs[0, 300:] += 2
    assert not test(runs)


def test_rules_judge_evenly_spaced_rows_however_the_log_grew(tmp_path):
    (path := tmp_path / "a.log").write_text("Iteration,x\n0,1\n500,1\nIteration,x\n")
    growing = stopping._ThinnedLog(path, ",", most_rows=100)
    for start in range(0, 999, 37):
        with path.open("a") as file:
            file.writelines(f"{generation},0.5\n" for generation in range(start, start + 37))
        growing.rows()
    at_once = stopping._ThinnedLog(path, ",", most_rows=100)
    assert growing.rows()[:, 0].tolist() == at_once.rows()[:, 0].tolist() == list(range(0, 999, 16))


def test_a_chain_that_never_moves_never_converges(rev):
    rev(CHAIN.replace("mvScale(rate)", "mvSlide(rate, delta=0)") + 'chain.run(300, rules=srMinESS(1, "a.log", 100))')
    assert generations(rev.folder / "a.log")[-1] == 300
