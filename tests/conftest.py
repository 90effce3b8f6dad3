"""Fixtures for running Rev in this process."""

import io

import pytest

from revlite.errors import Source
from revlite.language.workspace import Workspace
from revlite.library import registry
from revlite.shell.sinks import StreamSink


class Rev:
    """Call it with Rev text to get what that printed. The calls of one test share `workspace`."""

    def __init__(self, folder):
        self.folder = folder
        self._out, self._notes = io.StringIO(), io.StringIO()
        self.workspace = Workspace(registry(), StreamSink(self._out, self._notes), folder=folder, seed=1)

    def __call__(self, text):
        start = self._out.tell()
        self.workspace.run(Source("test.Rev", text))
        return self._out.getvalue()[start:]

    @property
    def notes(self):
        """All that has gone to standard error."""
        return self._notes.getvalue()


@pytest.fixture
def rev(tmp_path):
    return Rev(tmp_path)
