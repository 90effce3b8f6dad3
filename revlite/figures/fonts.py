"""Finds installed fonts for letters that Matplotlib's own lacks. Slow to import: import it where it is used."""

import contextlib
import functools
import logging
import warnings
from collections.abc import Iterator

from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

USUAL = "DejaVu Sans"


def choose_fonts(page: Figure) -> str:
    """Give the page's words the fonts that they need. Returns the letters that no font has.

    Call it within a style context, since it may change a setting.
    """
    texts = [text for text in page.findobj(Text) if not text.get_text().isascii()]
    families, lacking = _families_for(frozenset("".join(text.get_text() for text in texts)))
    for text in texts:
        if _lacking(_face(text.get_fontproperties()), frozenset(text.get_text())):
            text.set(fontfamily=families, fontstyle="normal", fontweight="normal")  # the plain face has more letters
    if not all(map(_is_truetype, families)):
        rcParams["pdf.fonttype"] = 3  # Matplotlib would embed it as TrueType, which some viewers refuse
    return lacking


@contextlib.contextmanager
def hushed() -> Iterator[None]:
    """Without Matplotlib's warning for each missing letter, or for each font that has no bold."""
    log = logging.getLogger(font_manager.__name__)
    was_disabled, log.disabled = log.disabled, True
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support")
            yield
    finally:
        log.disabled = was_disabled


@functools.cache
def _families_for(letters: frozenset[str]) -> tuple[list[str], str]:
    """The font families to try in turn, and the letters that none of them has."""
    families = [USUAL]
    lacking = _lacking(_face(FontProperties(family=[USUAL])), letters)
    installed = _installed(lacking) if lacking else {}
    while found := [font for font, has in installed.items() if has & lacking]:
        best = max(found, key=lambda font: (len(installed[font] & lacking), _plainness(font)))
        font_manager.fontManager.addfont(best.fname)  # Matplotlib's own list may be older than the font
        families.append(best.name)
        lacking -= installed[best]
    return families, "".join(sorted(lacking))


def _installed(letters: frozenset[str]) -> dict[FontEntry, frozenset[str]]:
    """Each of the system's fonts that has some of these letters, with those."""
    fonts = {}
    for file in sorted(font_manager.findSystemFonts()):
        with contextlib.suppress(OSError, RuntimeError, NotImplementedError):  # damaged, or made of bitmaps
            font = FT2Font(file)
            is_placeholder = "lastresort" in font.family_name.lower().replace(" ", "")  # a box for every letter
            if not is_placeholder and (has := letters - _lacking(font, letters)):
                fonts[font_manager.ttfFontProperty(font)] = has
    return fonts


def _face(properties: FontProperties) -> FT2Font:
    return font_manager.get_font(font_manager.findfont(properties))


def _lacking(font: FT2Font, letters: frozenset[str]) -> frozenset[str]:
    return frozenset(letter for letter in letters if letter.isprintable() and not font.get_char_index(ord(letter)))


def _is_truetype(family: str) -> bool:
    table = _face(FontProperties(family=[family])).get_sfnt_table("maxp")
    return table is not None and table["version"][0] == 1


def _plainness(font: FontEntry) -> tuple[bool, bool]:
    return font.weight == 400 and font.style == "normal", "Serif" not in font.name and "Mono" not in font.name
