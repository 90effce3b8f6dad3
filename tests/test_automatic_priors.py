"""With no moves named, every kind of variable follows its prior, or the run is refused with the reason."""

import numpy as np
import pytest
from scipy import stats

from revlite.errors import RevError
from revlite.graph.law import redraw
from revlite.inference.chain import Chain
from revlite.library import registry
from revlite.phylo.tree import Tree

EXAMPLES = sorted({each.example for each in registry().builtins if each.role == "distribution"})
AWKWARD = [
    "x ~ dnBimodalNormal(-10, 10, 1, 1, 0.3)",
    "x ~ dnBeta(0.15, 0.15)",
    "x ~ dnBernoulli(0.5)",
    "x ~ dnIID(3, dnCategorical(simplex(1, 0, 2)))",
    "x ~ dnMultinomial(simplex(1, 2, 3), 10000)",
    "n ~ dnUniformNatural(1, 40); x ~ dnUniformNatural(1, n)",
    "u ~ dnExponential(1); x ~ dnUniform(0, u); y ~ dnUniform(x, u)",
    "x ~ dnRJMixture(50, dnUniformNatural(1, 4), 0.3)",
]


def figures(values):
    def of(value):
        if isinstance(value, Tree):
            return [value.arrays.length.sum(), value.arrays.parent[0] == value.arrays.parent[1]]
        return np.ravel(value)[:4]

    return np.concatenate([*map(of, values)], dtype=np.float32)


@pytest.mark.parametrize("script", [*AWKWARD, *(pytest.param(each, marks=pytest.mark.slow) for each in EXAMPLES)])
def test_the_chain_agrees_with_direct_draws(rev, script):
    """Each number gets a child that says nothing of it, since one without children is just drawn from its prior."""
    rev(script)
    free = {name: node for name, node in rev.workspace.variables.items() if node.is_stochastic and not node.clamped}
    if not free:
        pytest.skip("the example draws no variable")
    for name in (name for name, node in free.items() if node.type.is_numeric):
        total = f"sum({name})" if free[name].type.depth else name
        rev(f"of_{name} ~ dnNormal(0 * {total}, 1); of_{name}.clamp(0.0)")
    rev(f"chain = mcmc(model({', '.join(free)}))")
    recipe, rng = rev.workspace.variables["chain"].value.recipe, np.random.default_rng(1)
    chain = Chain(recipe, rng, lambda model: [model.named[name] for name in free])
    chain.sampler.record_every([40])
    nodes = chain.watch(chain.model)
    sampled = [figures(row) for part in chain.advance(20000) for row in zip(*map(part.values, nodes), strict=True)]
    drawn = []
    for _ in range(400):
        for node in chain.model.free:
            redraw(node, rng)
        drawn.append(figures(node.value for node in nodes))
    for ours, direct in zip(np.transpose(sampled[50:]), np.transpose(drawn), strict=True):
        assert stats.ks_2samp(ours, direct, method="asymp").pvalue > 1e-4


def test_a_missing_count_does_not_hold_its_parent_at_a_far_start(rev):
    rev("a ~ dnNormal(14, 3); for (i in 1:9) y[i] ~ dnPoisson(exp(a)); for (i in 1:8) y[i].clamp(5)")
    rev('mcmc(model(a), [mnFile(a, filename="a.log")]).run(2000)')
    assert "mvIidPrior(x=y[9])" in rev.notes
    assert abs(np.loadtxt(rev.folder / "a.log", skiprows=200)[:, -1].mean() - np.log(5)) < 0.1


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("a ~ dnNormal(0, 1); x ~ dnPointMass(a)", "'x' follows from 'a'"),
        ("a ~ dnNormal(0, 1); x ~ dnPointMass(2 * a) + 1", "'x' follows from 'a'"),
        ("x ~ dnIID(2, dnMixture([1.5, 2.5], simplex(1, 2)))", "Draw each element by itself"),
        ("x ~ dnPoisson(3); mvOtherValue(x)", "fixed bounds"),
    ],
)
def test_what_no_move_can_sample_is_refused(rev, script, complaint):
    with pytest.raises(RevError, match=complaint):
        rev(f"{script}; mcmc(model(x))")
