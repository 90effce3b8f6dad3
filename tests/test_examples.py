"""Every built-in describes itself, and every example in the help runs."""

import re

import pytest

from revlite.library import registry
from revlite.library.help import documented, page

BUILTINS = documented(registry().builtins)
EXAMPLES = {builtin.example: builtin.name for builtin in BUILTINS if builtin.example}


def test_every_builtin_has_a_description_and_an_example():
    """An overload may rely on the example of another with its name."""
    shown = {(builtin.name, builtin.is_method) for builtin in BUILTINS if builtin.example}
    assert [builtin.name for builtin in BUILTINS if not builtin.doc] == []
    assert [builtin.name for builtin in BUILTINS if (builtin.name, builtin.is_method) not in shown] == []


def test_every_name_has_a_page_with_its_example(rev):
    for builtin in BUILTINS:
        for name in builtin.names:
            assert re.split("[;\n]", builtin.example)[0] in page(rev.workspace, name)


@pytest.mark.parametrize("example", EXAMPLES, ids=EXAMPLES.values())
def test_example_runs(example, rev):
    rev(example)
