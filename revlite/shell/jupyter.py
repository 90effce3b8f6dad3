"""The Jupyter kernel."""

import base64
import contextlib
import html
import json
import re
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
from jupyter_client.kernelspec import KernelSpecManager

from revlite import __version__
from revlite.errors import Quit, RevError, Source
from revlite.library.help import page
from revlite.shell.completion import called_name, complete
from revlite.shell.session import Session
from revlite.shell.sinks import Display, coloured_error, status
from revlite.sink import Tabular
from revlite.syntax.parser import is_complete

Reply = dict[str, Any]
DPI = 192  # twice a screen's, for sharp lines


def install() -> str:
    """Register the kernel for this user, and give the folder that it is in."""
    command = [sys.executable, "-m", "revlite", "--kernel", "{connection_file}"]
    with tempfile.TemporaryDirectory() as folder:
        spec = {"argv": command, "display_name": "Rev (revlite)", "language": "rev"}
        Path(folder, "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
        return KernelSpecManager().install_kernel_spec(folder, "revlite", user=True)


def serve(connection_file: str) -> None:
    IPKernelApp.launch_instance(["-f", connection_file], kernel_class=RevKernel)


def _html_table(table: Tabular) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if side == "<" else "right" for side in table.sides)
        shown = zip(sides, map(html.escape, cells), strict=True)
        return "<tr>" + "".join(f'<{tag} style="text-align: {side}">{text}</{tag}>' for side, text in shown) + "</tr>"

    caption = f"<caption>{html.escape(table.caption)}</caption>" if table.caption else ""
    head = f"<thead>{row(table.rows[0], 'th')}</thead>" if table.has_header else ""
    body = "".join(row(cells, "td") for cells in table.rows[table.has_header :])
    footnote = f"<p>{html.escape(table.footnote)}</p>" if table.footnote else ""
    # The classes keep MathJax from reading a user's $...$ as a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{head}<tbody>{body}</tbody></table>{footnote}'


class NotebookSink(Display):
    """Text goes through ipykernel's standard output, which batches it. Notes do too, or they would look like errors."""

    def __init__(self, send: Callable[[str, Reply], None]) -> None:
        self.send = send
        self.errors: list[str] = []

    def out(self, text: str) -> None:
        if isinstance(text, Tabular):
            self.send("display_data", {"data": {"text/plain": text, "text/html": _html_table(text)}, "metadata": {}})
        else:
            print(text)

    def note(self, text: str) -> None:
        print(text)

    def error(self, text: str) -> None:
        self.errors.append(text)

    def draw(self, figure: Any) -> None:
        from revlite.figures.canvas import render

        picture = render(figure, "png", DPI, self.note)
        width = int.from_bytes(picture[16:20]) // 2  # from the PNG header
        data = {"image/png": base64.b64encode(picture).decode(), "text/plain": "<figure>"}
        self.send("display_data", {"data": data, "metadata": {"image/png": {"width": width}}})

    @contextlib.contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        start, place = time.monotonic(), {"display_id": uuid.uuid4().hex}

        def display(kind: str, done: int) -> None:
            text = status(label, done, total, time.monotonic() - start, bar_width=0)
            amount = f'value="{done}" max="{total}"' if total else ""
            data = {"text/plain": text, "text/html": f"<progress {amount}></progress> {html.escape(text)}"}
            self.send(kind, {"data": data, "metadata": {}, "transient": place})

        display("display_data", 0)
        try:
            yield lambda done: display("update_display_data", done)
        finally:
            self.send("update_display_data", {"data": {"text/plain": ""}, "metadata": {}, "transient": place})


class RevKernel(Kernel):  # type: ignore[misc]
    implementation, implementation_version = "revlite", __version__
    banner = f"revlite {__version__}"
    language_info: ClassVar = {
        "name": "rev",
        "mimetype": "text/x-rev",
        "file_extension": ".Rev",
        "pygments_lexer": "rev",
        "codemirror_mode": "r",
    }

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.sink = NotebookSink(self._publish)
        self.sitting = Session(self.sink)

    async def do_execute(self, code: str, silent: bool, *_: Any, **__: Any) -> Reply:
        sys.stdout.set_parent(self.get_parent())  # type: ignore[union-attr]
        self.sink.errors.clear()
        reply = {"status": "ok", "execution_count": self.execution_count, "payload": [], "user_expressions": {}}
        try:
            with contextlib.redirect_stdout(None if silent else sys.stdout), self.sink.answering():
                self.sitting.run(Source(f"In[{self.execution_count}]", code))
        except KeyboardInterrupt:
            self.sink.error("Interrupted.")
        except Quit:
            self.sink.note("q() ends only this cell. To end the sitting, shut the kernel down.")
        if not self.sink.errors:
            return reply
        text = self.sink.errors[0]
        error = {"ename": "RevError", "evalue": text.partition("\n")[0], "traceback": [coloured_error(text)]}
        self._publish("error", error)
        return reply | error | {"status": "error"}

    async def do_is_complete(self, code: str) -> Reply:
        return {"status": "complete"} if is_complete(code) else {"status": "incomplete", "indent": ""}

    async def do_complete(self, code: str, cursor_pos: int) -> Reply:
        typed, candidates = complete(self.sitting.load(), code[:cursor_pos])
        place = {"cursor_start": cursor_pos - len(typed), "cursor_end": cursor_pos}
        return {"status": "ok", "matches": list(candidates), "metadata": {}, **place}

    async def do_inspect(self, code: str, cursor_pos: int, *_: Any, **__: Any) -> Reply:
        """Help on the name at the cursor, or else on the call around it."""
        workspace = self.sitting.load()
        names = (name[0] for name in re.finditer(r"\w+", code) if name.start() <= cursor_pos <= name.end())
        for topic in filter(None, (*names, called_name(workspace, code[:cursor_pos]))):
            with contextlib.suppress(RevError):
                return {"status": "ok", "found": True, "data": {"text/plain": page(workspace, topic)}, "metadata": {}}
        return {"status": "ok", "found": False, "data": {}, "metadata": {}}

    def _publish(self, kind: str, content: Reply) -> None:
        if sys.stdout:  # which a silent cell has not
            sys.stdout.flush()  # text first
            self.send_response(self.iopub_socket, kind, content)
