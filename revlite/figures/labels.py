"""Chooses a spot for each label that may move, so that it covers as little as it can."""

from collections.abc import Sequence

import numpy as np

from revlite.figures.model import Numbers

# A box is a row: left, bottom, right, top.
OFF_PAGE = np.array([-np.inf, -np.inf, 0, np.inf])  # to the left
WORD_COST, LINE_COST = 100, 1


def clearest(options: Sequence[Numbers], words: Numbers, lines: Numbers) -> list[int]:
    """For each label, which of its boxes meets the fewest `words`, earlier labels and `lines`. The first wins a tie."""
    chosen = []
    for boxes in options:
        costs = WORD_COST * _meetings(boxes, words) + LINE_COST * _meetings(boxes, lines)
        chosen.append(int(costs.argmin()))
        words = np.vstack([words, boxes[chosen[-1]]])
    return chosen


def segments(x: Numbers, y: Numbers) -> Numbers:
    """The box of each piece of a line that has gaps."""
    points = np.column_stack([x, y])
    boxes = np.hstack([np.minimum(points[:-1], points[1:]), np.maximum(points[:-1], points[1:])])
    return np.compress(np.isfinite(boxes).all(axis=1), boxes, axis=0)


def _meetings(boxes: Numbers, others: Numbers) -> np.typing.NDArray[np.int64]:
    meets = (boxes[:, None, :2] < others[:, 2:]) & (boxes[:, None, 2:] > others[:, :2])
    return np.asarray(meets.all(axis=2).sum(axis=1))
