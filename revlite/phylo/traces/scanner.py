"""A compiled reader for the regular Newick that samplers write.

It declines any tree that is faulty or unusual. `parse_newick` then reads that one, or says what is wrong with it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from revlite.jit import Bytes, IntMatrix, Ints, compiled, kernel
from revlite.phylo.newick import quote
from revlite.phylo.traces.samples import Layout, Samples

OPEN, CLOSE, COMMA, COLON, END, QUOTE, SPACE, EQUALS = b"(),:\0' ="
OPEN_NOTE, CLOSE_NOTE, AMPERSAND, OPEN_LIST, CLOSE_LIST, DOUBLE_QUOTE = b'[]&{}"'
ZERO, NINE, POINT, PLUS, MINUS, SMALL_E, CAPITAL_E = b"09.+-eE"
INDEX = -2  # the meaning of the note that numbers a node


class Words(NamedTuple):
    """The meanings of words, by their sorted hashes."""

    hashes: Ints
    meanings: Ints


@kernel(inline=True)
def _hash(text: Bytes, start: int, end: int) -> int:
    value = 1
    for at in range(start, end):
        value = (value * 251 + int(text[at])) & (2**55 - 1)
    return value


def _words(meanings: Mapping[str, int]) -> Words:
    """Words whose hashes collide are left out, so that trees which hold them are declined."""
    spellings = [np.frombuffer(word.encode(), np.uint8) for word in meanings]
    hashes = np.array([_hash(word, 0, len(word)) for word in spellings], dtype=np.int64)
    hashes, first, counts = np.unique(hashes, return_index=True, return_counts=True)
    return Words(hashes, np.where(counts == 1, np.array([*meanings.values()], dtype=np.int64)[first], -1))


@kernel
def _meaning(words: Words, text: Bytes, start: int, end: int) -> int:
    wanted = _hash(text, start, end)
    low, high = 0, len(words.hashes)
    while low < high:
        middle = (low + high) // 2
        if words.hashes[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return int(words.meanings[low]) if low < len(words.hashes) and words.hashes[low] == wanted else -1


@kernel
def _number(text: Bytes, at: int) -> tuple[float, int]:
    """The number that starts at `at`, or NaN, and where it ends."""
    sign = -1.0 if text[at] == MINUS else 1.0
    at += text[at] == MINUS
    digits, scale, seen, fraction = 0, 0, False, False
    while ZERO <= text[at] <= NINE or (text[at] == POINT and not fraction):
        if text[at] == POINT:
            fraction = True
        elif digits < 10**17:
            digits, scale, seen = digits * 10 + int(text[at]) - ZERO, scale - fraction, True
        else:
            scale += not fraction
        at += 1
    if text[at] == SMALL_E or text[at] == CAPITAL_E:
        direction = -1 if text[at + 1] == MINUS else 1
        at += 1 + (text[at + 1] == MINUS or text[at + 1] == PLUS)
        exponent, seen = 0, seen and ZERO <= text[at] <= NINE
        while ZERO <= text[at] <= NINE and exponent < 1000:
            exponent, at = exponent * 10 + int(text[at]) - ZERO, at + 1
        scale += direction * exponent
    if not seen or abs(scale) > 150:
        return np.nan, at
    return sign * (digits * 10.0**scale if scale >= 0 else digits / 10.0**-scale), at


@kernel
def _notes(text: Bytes, at: int, names: Words, samples: Samples, row: int, column: int) -> int:
    """Store the notes of the comment at `at`, and return where it ends; -1 to decline."""
    if text[at + 1] != AMPERSAND or text[at + 2] == AMPERSAND:
        return -1
    at += 1
    while text[at] != CLOSE_NOTE:
        start = at = at + 1
        while text[at] != EQUALS:
            if text[at] <= SPACE or text[at] == COMMA or OPEN_NOTE <= text[at] <= CLOSE_NOTE:
                return -1
            at += 1
        meaning = _meaning(names, text, start, at)
        value, at = _number(text, at + 1)
        if text[at] != COMMA and text[at] != CLOSE_NOTE:
            if meaning != -1:
                return -1
        elif meaning == INDEX:
            samples.number[row, column] = int(value) - 1 if 0 < value < 2**30 else -1
        elif meaning >= 0:
            samples.notes[row, column, meaning] = value
        lists = 0
        while text[at] != CLOSE_NOTE and (lists or text[at] != COMMA):
            if text[at] == END or text[at] == OPEN_NOTE or text[at] == DOUBLE_QUOTE:
                return -1
            lists += int(text[at] == OPEN_LIST) - int(text[at] == CLOSE_LIST)
            at += 1
    return at + 1


@kernel
def _end_of_name(text: Bytes, at: int) -> int:
    quoted = False
    while text[at] != END and (
        quoted or not (text[at] == COMMA or text[at] == COLON or text[at] == CLOSE or text[at] == OPEN_NOTE)
    ):
        quoted = quoted != (text[at] == QUOTE)
        at += 1
    return at


@kernel
def _check_numbers(samples: Samples, row: int, count: int, seen: Ints) -> bool:
    """Whether the `count` nodes have valid index notes, or have none and could be numbered by position."""
    width = samples.parent.shape[1]
    n_tips = (width + 1) // 2
    noted, tip, inner = samples.number[row, 0] >= 0, n_tips, n_tips - 1
    for number in range(count):
        seen[number] = 0
    for place in range(count):
        column = place if place < count - 1 else width - 1
        is_tip = samples.taxon[row, column] >= 0
        tip, inner = tip - is_tip, inner + (not is_tip)
        if (samples.number[row, column] >= 0) != noted:
            return False
        number = samples.number[row, column] if noted else tip if is_tip else inner
        if number >= count or seen[number] or (number < n_tips) != is_tip:
            return False
        samples.number[row, column], seen[number] = number, 1
    return bool(samples.number[row, width - 1] == count - 1)


@kernel
def _tree(
    text: Bytes,
    at: int,
    taxa: Words,
    node_notes: Words,
    branch_notes: Words,
    samples: Samples,
    row: int,
    work: IntMatrix,
) -> bool:
    """Read one tree into a row. `waiting` holds the nodes that lack a parent, and `starts` where each list began."""
    waiting, starts, seen = work[0], work[1], work[2]
    root = samples.parent.shape[1] - 1
    for taxon in range(root + 1):
        seen[taxon] = 0
    count = n_tips = n_waiting = depth = 0
    closing = False
    while count <= root:
        while not closing and text[at] == OPEN and depth < root:
            starts[depth], depth, at = n_waiting, depth + 1, at + 1
        column = count if depth > closing else root
        if closing:
            depth -= 1
            if n_waiting - starts[depth] < 2:
                return False
            while n_waiting > starts[depth]:
                n_waiting -= 1
                samples.parent[row, waiting[n_waiting]] = column
        else:
            start, at = at, _end_of_name(text, at)
            taxon = _meaning(taxa, text, start, at)
            if taxon < 0 or seen[taxon]:
                return False
            samples.taxon[row, column], seen[taxon], n_tips = taxon, 1, n_tips + 1
        if text[at] == OPEN_NOTE:
            at = _notes(text, at, node_notes, samples, row, column)
        if at >= 0 and text[at] == COLON:
            length, at = _number(text, at + 1)
            samples.value[row, column] = length if depth else 0.0
            if np.isnan(length):
                return False
            if text[at] == OPEN_NOTE:
                at = _notes(text, at, branch_notes, samples, row, column)
        if at < 0 or not ((text[at] == COMMA or text[at] == CLOSE) if depth else text[at] == END):
            return False
        waiting[n_waiting], n_waiting, count = column, n_waiting + 1, count + 1
        if not depth:
            return 2 * n_tips - 2 == root and _check_numbers(samples, row, count, seen)
        closing, at = text[at] == CLOSE, at + 1
    return False


@kernel
def _trees(
    text: Bytes, starts: Ints, taxa: Words, node_notes: Words, branch_notes: Words, samples: Samples, work: IntMatrix
) -> None:
    """Read a tree from each of `starts`, and overwrite that with -1 if it went well."""
    for row in range(len(starts)):
        if _tree(text, starts[row], taxa, node_notes, branch_notes, samples, row, work):
            starts[row] = -1


class Scanner:
    """Reads trees whose tips are named as in `layout`, or by the keys of a translation table."""

    def __init__(self, layout: Layout, translation: Mapping[str, str]) -> None:
        places = {taxon.name: place for place, taxon in enumerate(layout.taxa)}
        places |= {key: places.get(name, -1) for key, name in translation.items()}
        self.translation = translation
        self._taxa = _words({quote(name): place for name, place in places.items()} | _bare(places))
        first = len(layout.node_notes)
        self._node_notes = _words({name: place for place, name in enumerate(layout.node_notes)} | {"index": INDEX})
        self._branch_notes = _words({name: place for place, name in enumerate(layout.branch_notes, start=first)})

    def __call__(self, newicks: Sequence[str], samples: Samples) -> list[int]:
        """Fill the empty rows of `samples`, and return those that were declined."""
        encoded = [newick.rstrip().replace("\0", "\1").encode() + b"\0" for newick in newicks]
        starts = np.cumsum([0, *map(len, encoded[:-1])])
        text = np.frombuffer(b"".join([*encoded, b"\0\0"]), np.uint8)
        work = np.zeros((3, samples.parent.shape[1] + 1), dtype=np.int64)
        compiled(_trees)(text, starts, self._taxa, self._node_notes, self._branch_notes, samples, work)
        return np.flatnonzero(starts >= 0).tolist()


def _bare(places: Mapping[str, int]) -> dict[str, int]:
    """The names that other programs may write without the quotes that we would give them."""
    return {name: place for name, place in places.items() if name.isprintable() and not set(name) & set("()[]'\" ")}
