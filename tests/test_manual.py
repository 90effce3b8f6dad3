"""The examples and the manual's own code run, and give the results that they state."""

import re
import shutil
from pathlib import Path

import pytest

from revlite.shell.cli import main
from revlite.tables import read_log

ROOT = Path(__file__).parents[1]


@pytest.fixture
def examples(rev):
    shutil.copytree(ROOT / "examples" / "data", rev.folder / "data")
    return lambda name: rev((ROOT / "examples" / name).read_text(encoding="utf-8"))


def column(rev, file, name):
    log = read_log(rev.folder / "output" / file)
    return log.values[100:, log.names.index(name)]


def test_the_simulation_gives_the_binomial_mean(examples):
    assert float(re.search(r"T = 6: .* on average (\S+)", examples("lesson_1_simulate.Rev"))[1]) == pytest.approx(
        6.987, abs=0.4
    )


@pytest.mark.parametrize(
    ("script", "log"), [("lesson_2_count.Rev", "count.log"), ("lesson_3_alignment.Rev", "alignment.log")]
)
def test_the_lesson_gives_the_exact_posterior(rev, examples, script, log):
    examples(script)
    age = column(rev, log, "T")
    assert (age.mean(), age.std()) == pytest.approx((10.2997, 2.9125), abs=0.15)


@pytest.mark.parametrize(
    ("name", "parameter", "mean", "margin"),
    [("coin", "p", 64 / 102, 0.005), ("regression", "slope", 0.5, 0.2), ("hierarchical", "rate[4]", 41 / 60, 0.05)],
)
def test_first_models(rev, examples, name, parameter, mean, margin):
    examples(f"{name}.Rev")
    assert column(rev, f"{name}.log", parameter).mean() == pytest.approx(mean, abs=margin)


def run_page(rev, name):
    return rev(
        "\n".join(re.findall(r"```rev\n(.*?)```", (ROOT / "docs" / name).read_text(encoding="utf-8"), re.DOTALL))
    )


def test_the_lesson_page(rev, examples):
    run_page(rev, "lesson.md")
    for log in ("lesson.log", "alignment.log"):
        assert column(rev, log, "T").mean() == pytest.approx(10.2997, abs=0.25)


def test_the_language_page(rev):
    assert run_page(rev, "language.md").startswith("30\nodd\t1\nodd\t3\nodd\t5\ny: ")


def test_the_model_choice_page(rev):
    printed = run_page(rev, "model-choice.md")
    assert float(printed.split()[0]) == pytest.approx(-3.045, abs=0.1)
    assert "barely worth a mention" in printed and "All are within that range" in printed


def test_the_long_runs_page(rev):
    assert "1 with 2" in run_page(rev, "long-runs.md")
    assert "the convergence rules hold" in rev.notes and rev("second").endswith("at generation 2000\n")


def test_precompile_leaves_no_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["--precompile"]) == 0, capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_cleared_data_are_in_no_later_model(rev):
    """The lesson clears the count before it adds the alignment, or the data would count twice."""
    rev("a ~ dnNormal(0, 1); b ~ dnNormal(0, 1); c ~ dnNormal(a, 1); d ~ dnNormal(c, 1)")
    rev("for (i in 1:2) { x[i] ~ dnNormal(a + b, 1); x[i].clamp(i) }; earlier = model(a); clear(x, c)")
    assert [node.name for node in rev.workspace.call("model", rev.workspace.variables["a"]).stochastic] == list("acd")


def test_dating_recovers_the_true_ages(rev, examples):
    examples("dating.Rev")
    for name, truth in {"ages[1]": 4, "ages[2]": 11, "ages[3]": 17, "ages[4]": 30, "gene_rate": 0.005}.items():
        samples = column(rev, "snails.log", name)
        assert abs(samples.mean() - truth) < 3 * samples.std() < 0.4 * truth


@pytest.mark.slow
def test_the_dating_page(rev, examples):
    run_page(rev, "dating.md")
    assert column(rev, "snails.log", "ages[4]").mean() == pytest.approx(29.5, abs=0.3)
    assert "Not compiled" not in rev.notes
