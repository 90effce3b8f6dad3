"""Pruning and regrafting in a time tree, guided by parsimony."""

from math import inf

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import exp, log, sqrt
from revlite.maths.steps import between, pick
from revlite.phylo.proposals.hung import Hung, graft, hang, list_nodes, put_back
from revlite.phylo.proposals.places import Guide, choose_place, prune
from revlite.phylo.proposals.surgery import root_of, sibling_of
from revlite.phylo.tree import TreeArrays, is_sampled_ancestor

# The window for the log of the stem's duration, in the standard errors that its number of changes would give it.
NARROWEST, WIDEST = 0.3, 6.0
PRIOR_CHANGES = 20  # that say as much about a branch's rate as its prior typically does


@kernel
def regraft_in_time(rng: Rng, tree: TreeArrays, rates: Vector, is_root_free: bool, guide: Guide) -> float:
    """The subtree keeps its ages, and its stem gets a new duration from a window that lies at random around the old.

    The same window is as likely on the way back. A place weighs by how much of the window it spans. The more changes
    the stem has, the more its rate makes up for its duration. A sampled ancestor has no stem, and keeps its age.
    """
    hung, root, no_total = guide.hung, root_of(tree), rates[:0]
    moved, handle = pick(rng, root), root + 1
    joint, origin = tree.parent[moved], sibling_of(tree, moved)
    if is_sampled_ancestor(tree, origin) or (joint == root and not is_root_free):
        return -inf
    hang(tree, rates, no_total, handle, hung)
    list_nodes(hung, handle)
    stem, stem_changes = tree.length[moved], prune(guide, handle, moved)
    width = exp(between(rng, log(NARROWEST), log(WIDEST))) / sqrt(1 + stem_changes)
    shortest = stem * exp(-width * rng.random())
    window = shortest, shortest * exp(width)
    for place in range(len(hung.up)):
        is_open = guide.cost[place] < inf and (is_root_free or place != root)
        guide.weights[place] = _weight(hung, moved, place, window) if is_open else 0.0
    target, ln_hastings = choose_place(rng, guide, origin)
    if target < 0:
        return -inf
    if stem > 0:
        low, high = _stems(hung, moved, target)
        ln_stretch = between(rng, log(max(low, window[0]) / stem), log(min(high, window[1]) / stem))
        ln_slowing = ln_stretch * stem_changes / (stem_changes + PRIOR_CHANGES) if len(rates) else 0.0
        hung.age[joint] = hung.age[moved] + stem * exp(ln_stretch)
        hung.length[moved] /= exp(ln_slowing)
        ln_hastings += ln_stretch - ln_slowing
    graft(hung, moved, target)
    if joint == root or target == root:
        _make_root(hung, origin if joint == root else joint)
    return ln_hastings + put_back(hung, tree, rates, no_total)


@kernel(inline=True)
def _stems(hung: Hung, moved: int, place: int) -> tuple[float, float]:
    """The durations of the stems that would reach the two ends of a place."""
    base, up = hung.age[moved], hung.up[place]
    return hung.age[place] - base, hung.age[up] - base if up < len(hung.age) else inf


@kernel(inline=True)
def _weight(hung: Hung, moved: int, place: int, window: tuple[float, float]) -> float:
    (low, high), (shortest, longest) = _stems(hung, moved, place), window
    if not (low < longest and shortest < high):
        return 0.0
    return log(min(high, longest) / max(low, shortest)) if shortest > 0 else 1.0


@kernel
def _make_root(hung: Hung, top: int) -> None:
    """The root has the last number, so the old one takes the number of `top`, and with it its rate."""
    up, root = hung.up, len(hung.age) - 1
    hung.age[top], hung.age[root] = hung.age[root], hung.age[top]
    up[top], up[root] = up[root], up[top]
    for node in range(len(up)):
        if up[node] == top or up[node] == root:
            up[node] = top + root - up[node]
