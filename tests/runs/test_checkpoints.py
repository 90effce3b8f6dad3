"""Checkpoints that a script names."""

import json
import shutil
import signal
import zipfile
from pathlib import Path

import pytest

from revlite.errors import RevError
from revlite.inference.storage.checkpoints import read_checkpoint, write_checkpoint

MODEL = """
write(">a\\nAACGTAC\\n>b\\nAACGTAT\\n>c\\nGACATAC\\n>d\\nGACGTNT\\n", filename="four.fasta")
data <- readDiscreteCharacterData("four.fasta")
rate ~ dnGamma(20, 2)
tree ~ dnUniformTopologyBranchLength(data.taxa(), dnExponential(rate))
pi ~ dnDirichlet([2, 2, 2, 2])
seq ~ dnPhyloCTMC(tree, fnF81(pi), type="DNA")
seq.clamp(data)
moves = [mvScale(rate), mvNNI(tree), mvBranchLengthScale(tree), mvBetaSimplex(pi)]
monitors = [mnFile(rate, pi, tree, filename="a.log", printgen=10)]
"""
CHAIN = "chain = mcmc(model(seq), monitors, moves)\n"
SAVED = MODEL + CHAIN + 'chain.run(50, checkpointFile="a.ckp")\n'


@pytest.mark.parametrize("analysis", ["mcmc(", "mcmcmc(nchains=2, "])
def test_a_run_goes_on_from_the_last_multiple_of_the_interval(analysis, rev):
    chain = f"chain = {analysis}model(seq), monitors, moves, nruns=2)\n"
    rev(MODEL + chain + 'chain.burnin(200, 20); chain.run(250, checkpointFile="a.ckp", checkpointInterval=100)')
    rev("chain.run(150)")
    whole = (rev.folder / "a_run_2.log").read_text()
    rev(MODEL + chain + 'chain.initializeFromCheckpoint("a.ckp")')
    assert rev("chain").endswith("at generation 200\n")
    rev("chain.run(200)")
    assert (rev.folder / "a_run_2.log").read_text() == whole


def test_stones_finish_from_their_checkpoint(rev, signal_after):
    start = f'seed(5); {MODEL} stones = powerPosterior(model(seq), moves, filename="p.out", cats=4, sampleFreq=5)\n'
    rev(start + "stones.burnin(50); stones.run(2000)")
    whole = (rev.folder / "p.out").read_text()
    (rev.folder / "p.out").unlink()
    rev(start + "stones.burnin(50)")
    signal_after(4, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        rev('stones.run(2000, checkpointFile="p.ckp")')
    rev(start.replace("seed(5)", "seed(6)") + 'stones.initializeFromCheckpoint("p.ckp"); stones.run(2000)')
    assert (rev.folder / "p.out").read_text() == whole


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("GACATAC", "GACATAT", "the data of 'seq' differ"),
        ("dnGamma(20, 2)", "dnGamma(20, 2.001)", "the distribution of 'rate' differs"),
        ("fnF81(pi)", "fnHKY(2, pi)", "the distribution of 'seq' differs"),
        ("seq.clamp(data)", "seq.clamp(data); extra ~ dnNormal(rate, 1)", "no variable 'extra'"),
        ("mcmc(", "mcmcmc(", "of another analysis"),
    ],
)
def test_the_checkpoint_of_another_model_is_refused(old, new, message, rev):
    rev(SAVED)
    with pytest.raises(RevError, match=message):
        rev((MODEL + CHAIN).replace(old, new) + 'chain.initializeFromCheckpoint("a.ckp")')


def test_moves_may_change_and_keep_their_tuning_by_name(rev):
    rev(MODEL + CHAIN + 'chain.burnin(500, 50); chain.run(10, checkpointFile="a.ckp")')
    (tuned,) = (line.split() for line in rev("chain.operatorSummary()").splitlines() if "mvScale" in line)
    rev(MODEL.replace("[mvScale(rate),", "[mvSlide(rate), mvScale(rate),") + CHAIN)
    summary = rev('chain.initializeFromCheckpoint("a.ckp"); chain.operatorSummary()')
    assert tuned[-1] != "1" and tuned in map(str.split, summary.splitlines())
    assert "The moves differ from the checkpoint's: mvSlide(rate)." in rev.notes


def test_a_new_automatic_move_is_tuned_at_once_however_old_the_chain_is(rev):
    model = "x ~ dnNormal(0, 0.001); "
    rev(model + 'mcmc(model(x), [mvSlide(x)]).run(100000, checkpointFile="a.ckp", verbose=0)')
    (saved,) = json.loads(zipfile.ZipFile(rev.folder / "a.ckp").read("checkpoint.json"))["jobs"][0]["ladder"]["chains"]
    rev(model + 'chain = mcmc(model(x)); chain.initializeFromCheckpoint("a.ckp"); chain.run(2000, verbose=0)')
    tried, accepted = rev.workspace.variables["chain"].value.jobs[0].chain.sampler.counts.sum(axis=0)
    assert saved["age"][0] == 100000 and accepted / tried > 0.2


def test_a_fixed_matrix_counts_beyond_the_digits_that_it_prints(rev):
    fixed = (MODEL + CHAIN).replace("fnF81(pi)", "Q").replace("seq ~", "Q <- fnK80(2)\nseq ~")
    fixed = fixed.replace("model(seq)", "model(seq, pi)")
    rev(fixed + 'chain.run(5, checkpointFile="a.ckp")')
    with pytest.raises(RevError, match="a fixed rate matrix"):
        rev(fixed.replace("fnK80(2)", "fnK80(2.00001)") + 'chain.initializeFromCheckpoint("a.ckp")')


def test_a_move_between_models_keeps_its_counts(rev):
    chain = (
        "x ~ dnReversibleJumpMixture(0, dnNormal(0, 1), 0.5); x.setValue(0); chain = mcmc(model(x), [mvRJSwitch(x)]);"
    )
    before = rev(chain + 'chain.run(7, checkpointFile="a.ckp", verbose=0); chain.operatorSummary()')
    assert rev(chain + 'chain.initializeFromCheckpoint("a.ckp"); chain.operatorSummary()') == before


def test_a_log_with_other_columns_is_kept_as_a_backup(rev):
    rev(SAVED)
    old = (rev.folder / "a.log").read_text()
    rev(MODEL.replace("rate, pi, tree", "rate") + CHAIN + 'chain.initializeFromCheckpoint("a.ckp"); chain.run(10)')
    assert (rev.folder / ".revlite-backups/a.log.1").read_text() == old
    assert [line.split()[0] for line in (rev.folder / "a.log").read_text().splitlines()] == ["Iteration", "60"]


def marked_as_deflated(raw):
    method = raw.rindex(b"PK\x01\x02") + 10  # in the archive's directory
    return raw[:method] + bytes([zipfile.ZIP_DEFLATED]) + raw[method + 1 :]


@pytest.mark.parametrize(
    "spoil", [marked_as_deflated, lambda raw: raw[:-30], lambda raw: raw.replace(b"rate", b"rats"), lambda _: b"x\t1\n"]
)
def test_a_damaged_checkpoint_is_refused(spoil, rev):
    rev(SAVED)
    (rev.folder / "a.ckp").write_bytes(spoil((rev.folder / "a.ckp").read_bytes()))
    with pytest.raises(RevError, match="damaged, or is not a revlite checkpoint"):
        rev('chain.initializeFromCheckpoint("a.ckp")')


@pytest.mark.parametrize(
    "spoil",
    [
        lambda job: job["ladder"]["chains"][0].update(age=[[], 3]),
        lambda job: job["digest"].update(most_rows=0),
        lambda job: job["digest"].update(rows=[1.0, 2.0]),
        lambda job: job["digest"].update(rows=[[1.0, 2.0]]),
    ],
)
def test_a_checkpoint_with_a_malformed_entry_is_refused(spoil, rev):
    rev(SAVED)
    saved = read_checkpoint(rev.folder / "a.ckp")
    spoil(saved["jobs"][0])
    write_checkpoint(rev.folder / "a.ckp", saved)
    with pytest.raises(RevError, match="damaged, or is not a revlite checkpoint"):
        rev('chain.initializeFromCheckpoint("a.ckp")')


def test_impossible_values_are_not_replaced_in_silence(rev):
    rev(SAVED)
    saved = read_checkpoint(rev.folder / "a.ckp")
    saved["jobs"][0]["ladder"]["chains"][0]["values"]["rate"] = [-1.0]
    write_checkpoint(rev.folder / "a.ckp", saved)
    with pytest.raises(RevError, match="values have density 0"):
        rev('chain.initializeFromCheckpoint("a.ckp")')


def test_a_later_format_is_refused(rev):
    with zipfile.ZipFile(rev.folder / "a.ckp", "w") as archive:
        archive.writestr("checkpoint.json", json.dumps({"format": 99, "revlite": "9.0"}))
    with pytest.raises(RevError, match=r"format 99, from revlite 9\.0"):
        rev(MODEL + CHAIN + 'chain.initializeFromCheckpoint("a.ckp")')


def test_format_1_still_opens(rev):
    """The file is from `chain.burnin(200, 20); chain.run(300, checkpointFile=...)`. It must never be made anew."""
    stored = shutil.copy(Path(__file__).parent / "released/format_1.ckp", rev.folder)
    (saved,) = json.loads(zipfile.ZipFile(stored).read("checkpoint.json"))["jobs"][0]["ladder"]["chains"]
    summary = rev(MODEL + CHAIN + 'chain.initializeFromCheckpoint("format_1.ckp"); chain.operatorSummary()')
    assert f"lambda = {saved['moves']['mvScale(rate)']['step']:.6g}" in summary
    model = rev.workspace.variables["chain"].value.jobs[0].chain.model
    assert [model.named["rate"].value] == saved["values"]["rate"]
    assert model.named["tree"].value.arrays.length.tolist() == saved["values"]["tree"][3]
    rev("chain.run(10)")
    assert (rev.folder / "a.log").read_text().splitlines()[1].startswith("310\t")
