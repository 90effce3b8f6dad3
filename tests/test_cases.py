"""Runs the scripts under cases/ through the command line. cases/README.md describes their comment lines."""

import re
import shlex
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from revlite.shell.cli import main

CASES = Path(__file__).parent / "cases"
TOKEN = re.compile(r"(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|\w+|\S")


def lay_out(case, folder):
    """Write the case's script and files into `folder`, and return what it expects, by keyword or mark."""
    expects, contents = defaultdict(list), defaultdict(str)
    for line in case.read_text(encoding="utf-8").split("\n"):
        if line.startswith("#:"):
            keyword, _, value = line[3:].partition(" ")
            expects[keyword].append(value.strip())
        elif line.startswith(("#>", "#=")):
            expects[line[:2]].append(line[3:])
        elif line.startswith("#|"):
            contents[expects["file"][-1]] += line[3:] + "\n"
        else:
            contents["case.Rev"] += line + "\n"
    for name, text in contents.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name in expects["copy"]:
        shutil.copy(case.parent / name, folder)
    return expects


def tokens(text, number=float):
    return [number(token[0]) if token["number"] else token[0] for token in TOKEN.finditer(text)]


@pytest.mark.parametrize("case", sorted(CASES.rglob("*.Rev")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(case, tmp_path, monkeypatch, capsys):
    expects = lay_out(case, tmp_path)
    assert any(expects[key] for key in ("#>", "#=", "error", "says", "writes")), "the case expects nothing"
    monkeypatch.chdir(tmp_path)
    flags, words = (shlex.split(" ".join(expects[key])) for key in ("flags", "args"))

    status = main(["-s", "1", *flags, "case.Rev", *words])

    out, err = capsys.readouterr()
    assert status == (1 if expects["error"] else 0), err
    assert "a fault in revlite" not in err
    for phrase in expects["error"] + expects["says"]:
        assert phrase.lower() in (out + err).lower()
    for name in expects["writes"]:
        assert (tmp_path / name).stat().st_size
    for label, value, margin in map(str.split, expects["#="]):
        printed = re.search(rf"^\s*{re.escape(label)}\s+([-+\d.e]+|-?inf)\s*$", out, re.MULTILINE | re.IGNORECASE)
        assert printed, f"{label} was not printed"
        assert float(printed[1]) == pytest.approx(float(value), abs=float(margin), rel=0), label
    if expects["#>"]:
        tolerance = float((expects["tolerance"] or [1e-6])[-1])
        wanted = tokens("\n".join(expects["#>"]), lambda text: pytest.approx(float(text), rel=tolerance, abs=1e-12))
        assert tokens(out) == wanted
