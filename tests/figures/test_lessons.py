import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LESSONS = {
    "distributions": "distributions",
    "choosing_priors": "priors",
    "asymmetric_change": "asymmetric-change",
    "edge_rates": "edge-rates",
    "ancestral_states": "ancestral-states",
}


@pytest.mark.slow
@pytest.mark.parametrize(("script", "page"), LESSONS.items())
def test_a_lesson_makes_the_pictures_of_its_page(rev, script, page):
    rev((ROOT / f"examples/{script}.Rev").read_text())
    shown = re.findall(r"\((pictures/.*?)\)", (ROOT / f"docs/{page}.md").read_text())
    assert shown
    assert [name for name in shown if not (rev.folder / name).exists() or not (ROOT / "docs" / name).exists()] == []
