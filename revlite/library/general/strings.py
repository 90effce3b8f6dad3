"""Strings, whose characters count from 1."""

import re

from revlite.errors import RevError
from revlite.graph.annotations import Integer, Natural, String
from revlite.graph.call import element_at
from revlite.language.declare import function, method


@method("size", example='name <- "Ursus"; name.size()')
def size(text: String) -> Natural:
    """The number of characters."""
    return len(text)


@method("charAt", "[]", example='name <- "Ursus"; name.charAt(2); name[1]')
def character(text: String, index: Natural) -> String:
    """One character."""
    return str(element_at(text, index))


@method("find", "indexOf", example='name <- "Ursus_arctos"; name.find("_")')
def find(text: String, substr: String) -> Natural:
    """Where `substr` first starts; 0 if it does not occur."""
    return text.find(substr) + 1


@method("substr", example='name <- "Ursus_arctos"; name.substr(1, 5)')
def part(text: String, begin: Natural, end: Natural) -> String:
    """The characters from `begin` to `end`, both included."""
    if not 1 <= begin <= end + 1 <= len(text) + 1:
        raise RevError(f'"{text}" has characters 1 to {len(text)}, not {begin} to {end}.')
    return text[begin - 1 : end]


@function("int", example='int("12") + 1')
def whole_number(x: String) -> Integer:
    """The whole number that a string spells."""
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,19}\s*", x):
        raise RevError(f'"{x}" is not a whole number of at most 64 bits.')
    return int(x)
