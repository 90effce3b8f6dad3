"""Tree densities against their differential equations, and draws against closed forms and quadrature."""

from collections import Counter
from itertools import pairwise, permutations
from math import factorial, inf, log

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad, solve_ivp

from revlite.errors import RevError
from revlite.phylo.newick import as_time_tree, parse_newick
from revlite.phylo.priors import coalescent, epochs
from revlite.phylo.priors.birth_death import blank_memo, ln_birth_death, setting
from revlite.phylo.priors.birth_death_draws import birth_death_histories
from revlite.phylo.priors.constraints import Constraints, checklist, first_broken_rule
from revlite.phylo.priors.history import draw_time_tree
from revlite.phylo.priors.nesting import check_compatible
from revlite.phylo.priors.tips import fit_tips, tip_ages
from revlite.phylo.priors.uniform import draw_topology, uniform_history
from revlite.phylo.proposals import ages as node_ages
from revlite.phylo.proposals import dated as rearrange
from revlite.phylo.proposals import fossils
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.tree import TreeArrays, is_sampled_ancestor, link

FOSSIL_TREE = "((((A:1,B:1):0.5,S:0):1.25,G:0.75):1.25,((C:2.25,H:1.75):1,R:0):0.75);"


def dated(newick):
    return as_time_tree(parse_newick(newick))


def taxa_aged(*ages):
    return [Taxon(f"t{i}", age, age) for i, age in enumerate(ages)]


def clade(taxa, *tips, **options):
    return Clade(tuple(taxa[tip] for tip in tips), **options)


def clades_of(tree):
    return {frozenset(n for n in tree.postorder(top) if n < tree.n_tips) for top in range(tree.n_tips, tree.n_nodes)}


def table(birth, death, sampling=0.0, removal=0.0, rho=1.0, times=(), kill=0.0, catch=0.0):
    times = np.array(times, float)
    rates = [np.broadcast_to(rate, len(times) + 1).astype(float) for rate in (birth, death, sampling, removal)]
    kill, catch = np.broadcast_to(kill, len(times)), np.append(rho, np.broadcast_to(catch, len(times)))
    columns = [part for rate in rates for part in (rate, times)]
    scratch = np.zeros((len(times) + 3, epochs.COLUMNS))
    return epochs.tabulate(*columns, kill, times, catch, np.zeros(0), times, scratch)


def density(tree, rates, start, from_origin=True, condition="time", memo=None):
    given, memo = setting(tree.n_tips, from_origin, condition), memo or blank_memo(tree.n_nodes, rates)
    return ln_birth_death(tree.arrays, tip_ages(tree.taxa), rates, start, given, memo)


def integrated_density(tree, birth, death, sampling, removal, rho, times, kill, catch, origin):
    """Felsenstein-style: integrate each branch's equation upwards, multiplying at nodes and events."""

    def climb(young, old, p, ln_d):
        for low, high in pairwise([young, *(t for t in times if young < t < old), old]):
            i = np.searchsorted(times, low, side="right")
            total = birth[i] + death[i] + sampling[i]

            def slope(_, y, i=i, total=total):
                return [death[i] - total * y[0] + birth[i] * y[0] ** 2, 2 * birth[i] * y[0] - total]

            p, ln_d = solve_ivp(slope, (low, high), [p, ln_d], rtol=1e-11, atol=1e-13).y[:, -1]
            if high < old:
                p, ln_d = kill[i] + (1 - kill[i]) * (1 - catch[i]) * p, ln_d + log((1 - kill[i]) * (1 - catch[i]))
        return p, ln_d

    def below(node, top):
        age = tree.arrays.age[node]
        i, p = np.searchsorted(times, age), climb(0, age, 1 - rho, 0)[0]
        children = [child for child in tree.children(node) if not is_sampled_ancestor(tree.arrays, child)]
        factor = [sampling[i] * (removal + (1 - removal) * p), sampling[i] * (1 - removal), 2 * birth[i]][len(children)]
        return climb(age, top, p, log(factor if age else rho) + sum(below(child, age) for child in children))[1]

    return below(tree.root, origin) - log(factorial(tree.n_tips))


@pytest.mark.parametrize("seed", range(4))
def test_birth_death_density_solves_its_equations(seed):
    rng, tree = np.random.default_rng(seed), dated(FOSSIL_TREE)
    birth, death, sampling = rng.uniform(0.05, 1.5, (3, 3))
    removal, rho, *chances = rng.uniform(0.1, 0.9, 6)
    parameters = (birth, death, sampling, removal, rho, [1.2, 3.0], chances[:2], chances[2:])
    assert density(tree, table(*parameters), 5.0) == pytest.approx(integrated_density(tree, *parameters, 5.0), abs=1e-7)


def test_samples_at_a_sampling_event_are_the_limit_of_a_short_burst_of_sampling():
    tree, width, chance = dated("(((A:1,B:1):0.5,S:0):1.25,G:1.25);"), 1e-7, 0.3
    rate = -log(1 - chance) / width
    event = density(tree, table(0.8, 0.3, 0.0, 1.0, 0.7, [1.5], catch=chance), 4.0)
    assert event == -inf  # all samples are removed, so none is an ancestor
    tips = dated("(((A:1,B:1):1,S:0.5):0.75,G:1.25);")
    burst = density(tips, table(0.8, 0.3, [0, rate, 0], 1.0, 0.7, [1.5 - width, 1.5 + 1e-14]), 4.0)
    event = density(tips, table(0.8, 0.3, 0.0, 1.0, 0.7, [1.5], catch=chance), 4.0)
    assert event == pytest.approx(burst + 2 * log(chance / rate), abs=1e-5)


@pytest.mark.parametrize("birth", [1e-9, 0.7, 1e6])
def test_yule_density_at_extreme_rates(birth):
    tree = dated("(((A:0.4,B:0.4):1.3,C:1.7):1.3,((D:0.9,E:0.9):1.5,F:2.4):0.6);")
    tree = fit_tips(tree, 0.0)
    expected = 4 * log(birth) - birth * tree.arrays.length.sum() + log(2**5 / factorial(6))
    assert density(tree, table(birth, 0.0), tree.arrays.age[-1], False) == pytest.approx(expected, rel=1e-12)


def test_proposals_keep_the_tree_whole_and_the_remembered_density_fresh():
    rng = np.random.default_rng(10)
    tips = rng.choice([0, 0, 0.5, 1.0, 2.0], 25)
    choices = [table(0.9, 0.4, 0.5), table(1.2, 0.1, 0.5)]
    tree = draw_time_tree(rng, taxa_aged(*tips), birth_death_histories(rng, choices[0], tips, 4.0, True), [])
    memo = blank_memo(tree.n_nodes, choices[0])
    proposals = [
        (node_ages.slide_node,),
        (node_ages.scale_subtree,),
        (node_ages.scale_tree, np.zeros(0), True, 0.05),
        (rearrange.exchange_narrowly,),
        (rearrange.interchange_and_redate,),
        (rearrange.regraft_at_same_age, np.zeros(tree.n_nodes, int)),
        (fossils.collapse_or_expand, np.flatnonzero(tips), 4.0),
    ]
    for step in range(700):
        propose, *arguments = proposals[rng.integers(len(proposals))]
        new, rates = tree.with_arrays(TreeArrays(*map(np.copy, tree.arrays))), choices[step // 100 % 2]
        if propose(rng, new.arrays, *arguments) == -inf:
            continue
        relinked = link(new.arrays.parent, age=new.arrays.age, order=new.postorder())
        assert all(map(np.array_equal, new.arrays, relinked))
        assert density(new, rates, 4.0, memo=memo) == density(new, rates, 4.0)
        tree = new if rng.random() < 0.5 and new.arrays.age[-1] < 4 else tree


def test_density_given_the_number_of_taxa_integrates_to_one():
    tree, rates = dated("((A:1,B:1):2,C:3);"), table([1.2, 0.5], [0.3, 0.6], rho=0.4, times=[0.7])

    def at(age):
        return np.exp(density(tree.with_ages([0, 0, 0, age, 3]), rates, 3.0, False, "nTaxa"))

    assert 3 * quad(at, 0, 3, points=[0.7])[0] == pytest.approx(1)


def test_coalescent_density_is_the_integral_of_its_hazard():
    tree = dated("(((A:0.8,B:0.5):1.1,C:0.7):1.7,((D:1.4,E:1.4):1.3,F:0.6):0.9);")
    shapes = np.array([coalescent.EXPONENTIAL, coalescent.LINEAR, coalescent.CONSTANT])
    points = np.array([4, 1, 0.5, 1, 1, 2.5, 1, 2, 3, 3, 0, 1.0])
    pieces = coalescent.demography(shapes, points, np.array([1.0, 2.2]), np.zeros((3, coalescent.COLUMNS)))
    ages = tree.arrays.age

    def size(t):
        return 4 * 0.25 ** (2 * t - 1) if t <= 1 else 1.5 * t - 0.5 if t <= 2.2 else 3

    def hazard(t):
        lineages = sum(ages[:6] < t) - sum(ages[6:] < t)
        return lineages * (lineages - 1) / 2 / size(t)

    expected = -quad(hazard, 0, ages[-1], points=[*ages, 1, 2.2])[0] - sum(log(size(t)) for t in ages[6:])
    assert coalescent.ln_coalescent(tree.arrays, tip_ages(tree.taxa), pieces, np.arange(11)) == pytest.approx(expected)


def test_birth_death_ages_follow_the_known_distribution():
    rng, birth, death = np.random.default_rng(1), 1.1, 0.6
    ages = birth_death_histories(rng, table(birth, death), np.zeros(3000), 4.0, False)().joins[:-1]

    def unscaled(t):
        return (1 - np.exp((death - birth) * t)) / (birth - death * np.exp((death - birth) * t))

    assert stats.kstest(ages, lambda t: unscaled(t) / unscaled(4.0)).pvalue > 1e-3


def test_the_share_of_ancestors_in_draws_matches_quadrature():
    rng, taxa, rates = np.random.default_rng(2), taxa_aged(0, 1.0), table(0.7, 0.5, 0.3, 0.2, 0.8)
    history = birth_death_histories(rng, rates, np.array([0, 1.0]), 3.0, True)
    trees = [draw_time_tree(rng, taxa, history, []) for _ in range(1000)]

    def weight(root):
        return np.exp(density(trees[0].with_ages([0, 1, root]), rates, 3.0))

    share = weight(1.0) / (weight(1.0) + quad(weight, 1, 3)[0])
    assert stats.binomtest(sum(tree.arrays.length[1] == 0 for tree in trees), len(trees), share).pvalue > 1e-3


def test_coalescent_waiting_time_under_growth():
    rng, shapes = np.random.default_rng(3), np.array([coalescent.EXPONENTIAL])
    pieces = coalescent.demography(shapes, np.array([2, 2 / np.e, 0, 1]), np.zeros(0), np.zeros((1, 4)))
    ages = [coalescent.coalescent_history(rng, np.array([0, 0.5]), pieces).joins[0] for _ in range(1500)]
    assert stats.kstest(ages, lambda t: 1 - np.exp((np.exp(0.5) - np.exp(t)) / 2)).pvalue > 1e-3


@pytest.mark.parametrize(("rooted", "tips", "outgroup", "count"), [(0, 5, 0, 15), (1, 4, 0, 15), (0, 6, 1, 15)])
def test_topologies_are_equally_likely(rooted, tips, outgroup, count):
    rng, taxa = np.random.default_rng(4), taxa_aged(*[0] * tips)
    rules = Constraints(outgroup=clade(taxa, 1, 2) if outgroup else None).rules(taxa)
    everything, seen = frozenset(range(tips)), Counter()
    for _ in range(600):
        clades = clades_of(draw_topology(rng, taxa, rules, bool(rooted), bool(outgroup))) - {everything}
        seen[frozenset(everything - tips if 0 in tips and not rooted else tips for tips in clades)] += 1
    assert len(seen) == count
    assert stats.chisquare(list(seen.values())).pvalue > 1e-3


def test_constrained_draws_are_true_samples_where_chance_allows():
    rng, taxa = np.random.default_rng(5), taxa_aged(0, 0, 0, 0, 0)
    rules = Constraints((clade(taxa, 0, 1, 2),)).rules(taxa)
    trees = [draw_time_tree(rng, taxa, lambda: uniform_history(rng, 5, 1.0), rules) for _ in range(300)]
    pairs = sum(frozenset({3, 4}) in clades_of(tree) for tree in trees)
    assert stats.binomtest(pairs, len(trees), 3 / 5).pvalue > 1e-3  # three of five rankings


def test_a_large_tree_with_fossils_keeps_fifty_nested_constraints():
    rng, rates = np.random.default_rng(6), table(0.3, 0.2, 0.05)
    tips = np.where(rng.random(1000) < 0.3, rng.uniform(0, 39, 1000), 0)
    taxa = taxa_aged(*tips)
    rules = Constraints(tuple(clade(taxa, *range(size)) for size in range(10, 960, 19))).rules(taxa)
    tree = draw_time_tree(rng, taxa, birth_death_histories(rng, rates, tips, 40.0, True), rules)
    assert {rule.options[0] for rule in rules} <= clades_of(tree)
    assert np.isfinite(density(tree, rates, 40.0))


@pytest.mark.parametrize("seed", range(30))
def test_any_draw_is_valid(seed):
    """Tied fossils, wild rates, and constraints of every kind."""
    rng = np.random.default_rng(seed)
    tips = rng.choice([0, 0, 1.5, 2.5, 2.999], 9)
    taxa, rates, from_origin = taxa_aged(*tips), table(*10 ** rng.uniform(-4, 4, 3)), bool(seed % 2)
    either = Clade((), options=(clade(taxa, 0, 1), clade(taxa, 0, 5)))
    clades = (clade(taxa, 0, 1, 2), either, clade(taxa, 3, 4, negative=True))
    constraints = Constraints(clades, (parse_newick("((t0,t6),(t7,t3));"),)) if seed % 3 else Constraints()
    history = birth_death_histories(rng, rates, tips, 3.0, from_origin)
    tree = draw_time_tree(rng, taxa, history, constraints.rules(taxa))
    assert np.isfinite(density(tree, rates, 3.0, from_origin))
    if constraints:
        found = clades_of(tree)
        assert {frozenset({0, 1, 2}), frozenset({0, 1})} <= found
        assert frozenset({3, 4}) not in found
        assert {frozenset({0, 6}), frozenset({3, 7})} <= {tips & {0, 3, 6, 7} for tips in found}


def test_a_clade_is_drawn_at_its_stated_age():
    rng, taxa = np.random.default_rng(7), taxa_aged(*[0] * 8)
    rules = Constraints((clade(taxa, 0, 1, age=0.9), clade(taxa, 2, 3, 4, 5, age=0.01))).rules(taxa)
    tree = draw_time_tree(rng, taxa, lambda: uniform_history(rng, 8, 1.0), rules)
    assert {0.9, 0.01, 1.0} <= set(tree.arrays.age)
    assert tree.arrays.length[:-1].min() > 0


def test_the_check_agrees_with_listing_the_clades():
    rng, taxa = np.random.default_rng(8), taxa_aged(*[0] * 5)
    tree = draw_topology(rng, taxa, [], True, False)
    for tips in permutations(range(5), 3):
        checks = checklist(Constraints((clade(taxa, *tips),)).rules(taxa), tree)
        assert (first_broken_rule(tree.arrays, checks) < 0) == (frozenset(tips) in clades_of(tree))


def test_clades_that_cover_all_tips_conflict_only_on_a_rooted_tree():
    taxa = taxa_aged(*[0] * 5)
    rules = Constraints((clade(taxa, 0, 1, 2), clade(taxa, 2, 3, 4))).rules(taxa)
    check_compatible(rules, rooted=False)
    assert draw_topology(np.random.default_rng(9), taxa, rules, False, False).n_nodes == 8
    with pytest.raises(RevError, match=r"\{t0, t1, t2\} and \{t2, t3, t4\} conflict"):
        check_compatible(rules, rooted=True)
