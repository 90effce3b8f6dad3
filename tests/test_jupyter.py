"""The kernel, through jupyter_client and a real kernel process."""

import base64
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from jupyter_client.manager import start_new_kernel

from revlite.shell.cli import main

ROOT = Path(__file__).parents[1]
PATIENCE = 300


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jupyter")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_DATA_DIR", str(folder))
        patch.setenv("IPYTHONDIR", str(folder))
        patch.setenv("PYTHONPATH", str(ROOT))
        assert main(["--install-kernel"]) == 0
        manager, client = start_new_kernel(PATIENCE, "revlite", cwd=folder)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel()


def run(kernel, code, on_message=lambda message: None):
    """The reply to a cell, and the contents of what it published, by kind."""
    published = {}

    def collect(message):
        published.setdefault(message["msg_type"], []).append(message["content"])
        on_message(message)

    reply = kernel[1].execute_interactive(code, output_hook=collect, stop_on_error=False, timeout=PATIENCE)
    return reply["content"], published


def text(published):
    return "".join(content["text"] for content in published.get("stream", []))


def test_cells_share_a_workspace_that_survives_errors(kernel):
    run(kernel, "height <- 21")
    reply, published = run(kernel, "height\nheight <- hieght")
    assert (reply["status"], text(published)) == ("error", "21\n")
    assert "Did you mean 'height'" in published["error"][0]["traceback"][0]
    assert text(run(kernel, "2 * height")[1]) == "42\n"


def tables(published):
    """Each HTML table that a cell showed, as rows of (tag, text)."""
    pages = [each["data"].get("text/html", "") for each in published["display_data"]]
    found = [ElementTree.fromstring(f"<div>{page}</div>") for page in pages if "<table" in page]
    return [[[(cell.tag, cell.text) for cell in row] for row in table.iter("tr")] for table in found]


def test_tables_are_html_in_which_a_users_text_stays_text(kernel):
    saved = r'write("<i>&,n\n</td><script>,1\n", filename="d.csv"); '
    [frame] = tables(run(kernel, saved + 'readDataFrame("d.csv", header=TRUE)')[1])
    assert frame == [[("th", None), ("th", "<i>&"), ("th", "n")], [("td", "1"), ("td", "</td><script>"), ("td", "1")]]
    [numbers] = tables(run(kernel, "summary([1, 2, 6])")[1])
    assert numbers[:2] == [[("td", "size"), ("td", "3")], [("td", "mean"), ("td", "3")]]
    script = "z ~ dnNormal(0, 1); c = mcmc(model(z), [], [mvSlide(z)]); c.run(500); summary(c); c.operatorSummary()"
    closing, summary, moves = tables(run(kernel, script)[1])
    assert closing[1][0] == summary[1][0] == ("td", "z")
    assert [text for _, text in moves[1][:4]] == ["mvSlide", "z", "1", "500"]


def test_each_picture_of_a_cell_is_shown_once(kernel):
    _, published = run(kernel, "plot(1:3); lines(1:2); hist([1, 2]); abline(v=1)")
    assert ["image/png" in each["data"] for each in published["display_data"]] == [True, True]


def test_completion_help_and_open_statements(kernel):
    client, patiently = kernel[1], {"reply": True, "timeout": PATIENCE}
    completion = client.complete("x ~ dnNorm(0)", 10, **patiently)["content"]
    assert "dnNormal" in completion["matches"]
    assert (completion["cursor_start"], completion["cursor_end"]) == (4, 10)
    assert "RealPos sd" in client.inspect("dnNormal(0, ", **patiently)["content"]["data"]["text/plain"]
    client.is_complete("for (i in 1:3) {")
    assert client.get_shell_msg(timeout=PATIENCE)["content"]["status"] == "incomplete"


def test_a_run_shows_progress_and_can_be_interrupted(kernel):
    updates = []

    def interrupt_once(message):
        if message["msg_type"] == "update_display_data" and not updates:
            updates.append(message["content"]["data"]["text/html"])
            kernel[0].interrupt_kernel()

    run(kernel, 'x ~ dnNormal(0, 1); long = mcmc(model(x), [mnModel(filename="x.log", printgen=10000)], [mvSlide(x)])')
    reply, _ = run(kernel, "long.run(100000000000)", interrupt_once)
    assert "<progress" in updates[0]
    assert reply["status"] == "error"
    assert run(kernel, "long.run(10)")[0]["status"] == "ok"


def test_the_lesson_notebook_runs_and_draws(kernel):
    cells = json.loads((ROOT / "examples" / "lesson.ipynb").read_text(encoding="utf-8"))["cells"]
    pictures = []
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        reply, published = run(kernel, "".join(cell["source"]))
        assert reply["status"] == "ok", reply
        pictures += [each["data"]["image/png"] for each in published.get("display_data", []) if each["metadata"]]
    assert len(pictures) >= 2
    assert all(base64.b64decode(picture).startswith(b"\x89PNG") for picture in pictures)
