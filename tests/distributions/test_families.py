"""Every declared family against the scipy.stats reference and the test points that its declaration carries."""

import math
import operator

import numpy as np
import pytest
from scipy import stats

from revlite.graph.call import Call, value_of
from revlite.library import registry
from revlite.library.distributions.family import Member

FAMILIES = [vars(builtin.body)["family"] for builtin in registry().builtins if "family" in vars(builtin.body)]
MASSES = np.array([1e-12, 1e-4, 0.03, 0.31, 0.52, 0.77, 0.999])
DRAWS = 4000


class Reference:
    """A SciPy distribution, or a mixture of them."""

    def __init__(self, given):
        self.parts = given if isinstance(given, dict) else {given: 1}
        self.is_discrete = hasattr(next(iter(self.parts)), "logpmf")

    def average(self, name, *arguments):
        return sum(weight * getattr(part, name)(*arguments) for part, weight in self.parts.items())

    def ln_density(self, x):
        name = "logpmf" if self.is_discrete else "logpdf"
        with np.errstate(divide="ignore"):
            return np.logaddexp.reduce([np.log(weight) + getattr(part, name)(x) for part, weight in self.parts.items()])

    def moments(self):
        mean = self.average("mean")
        gaps = sum(w * (part.mean() - mean) ** 2 for part, w in self.parts.items()) if len(self.parts) > 1 else 0
        return mean, self.average("var") + gaps

    def points(self):
        """Values across both tails, the ends of the support and beyond."""
        inside = [f(MASSES) for part in self.parts for f in (part.ppf, part.isf)]
        points = np.concatenate([*inside, [-100, -1, 0, 1, 2, 100]])
        return np.unique(points[np.isfinite(points)])


def in_python(call):
    return call.value


def compiled(call):
    return Call(call.kernel, *call.operands, heavy=True).value


FORMS = [in_python, pytest.param(compiled, marks=pytest.mark.slow)]


@pytest.fixture(
    params=[(family, point) for family in FAMILIES for point in family.test_points],
    ids=lambda pair: f"{pair[0].names[0]}{pair[1]}",
)
def pair(request):
    family, point = request.param
    point = [float(value) if np.ndim(value) == 0 else value for value in point]
    return Member(family, point), Reference(family.reference(stats, *point))


def assert_follows(draws, reference):
    """The Dvoretzky-Kiefer-Wolfowitz bound, which a right sampler passes but for one time in a million."""
    values, counts = np.unique(draws, return_counts=True)
    gap = np.abs(np.cumsum(counts) / len(draws) - reference.average("cdf", values)).max()
    assert gap < math.sqrt(math.log(2e6) / 2 / len(draws))


@pytest.mark.parametrize("run", FORMS)
def test_density_and_tails(pair, run):
    law, reference = pair
    x = reference.points()
    edge = np.isin(x, [end for part in reference.parts for end in part.support()]) & (len(reference.parts) > 1)
    assert run(law.density(x[~edge])) == pytest.approx(reference.ln_density(x[~edge]), rel=1e-9, abs=1e-9)
    assert run(law.cdf(x)) == pytest.approx(reference.average("cdf", x), rel=1e-7, abs=1e-15)
    assert run(law.cdf(x, False)) == pytest.approx(reference.average("sf", x), rel=1e-7, abs=1e-15)


@pytest.mark.parametrize("run", FORMS)
@pytest.mark.parametrize("below", [True, False])
def test_quantiles(pair, run, below):
    """The reference's tail passes the mass between just below the quantile and the quantile."""
    law, reference = pair
    x = run(law.quantile(MASSES, below))
    step = 0.5 if reference.is_discrete else np.abs(x) * 1e-9 + 1e-15
    tails = [reference.average("cdf" if below else "sf", x + side * step) for side in (-1, 1)]
    assert np.all(np.minimum(*tails) <= MASSES * (1 + 1e-9)) and np.all(np.maximum(*tails) >= MASSES * (1 - 1e-9))
    ends = run(law.quantile(np.array([0.0, 1.0] if below else [1.0, 0.0]), below))
    assert ends == pytest.approx([value_of(bound) for bound in law.bounds])


def test_the_far_upper_tail_keeps_its_precision(pair):
    law, reference = pair
    x = law.quantile(1e-40, False).value
    if not reference.is_discrete and value_of(law.bounds[1]) == math.inf:
        assert law.cdf(x, False).value == pytest.approx(1e-40, rel=1e-6, abs=0)
    elif reference.is_discrete:
        assert reference.average("sf", x) <= 1e-40 < reference.average("sf", x - 1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")
def test_moments(pair):
    law, reference = pair
    assert law.moments() == pytest.approx(reference.moments(), rel=1e-6, nan_ok=True)


def test_draws(pair):
    law, reference = pair
    rng = np.random.default_rng(1)
    assert_follows([law.draw(rng) for _ in range(DRAWS // 4)], reference)
    if law.family.draw:
        assert_follows(law.draws(rng, 5 * DRAWS), reference)


@pytest.mark.slow
def test_compiled_draws(pair):
    law, reference = pair
    assert_follows(law.sampler().times(5 * DRAWS).evaluate(np.random.default_rng(1)), reference)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.names[0])
def test_impossible_parameters_have_no_density(family):
    point = family.test_points[0]
    x = Member(family, point).quantile(0.5).value
    for _, _, left, right, limit in family.conditions:
        broken = list(point)
        broken[left] = limit if right is None else point[right] + 1
        assert Member(family, broken).density(x).value == -math.inf


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.names[0])
def test_no_density_raises(family):
    """The sampler may try anything."""
    rng, wild = np.random.default_rng(1), [-math.inf, -1.0, 0.0, 1e-300, 0.5, 1.0, 3.0, 1e300, math.inf, math.nan]
    for _ in range(300):
        pairs = zip(family.fields, family.test_points[0], strict=True)
        point = [usual if field.is_vector else float(rng.choice(wild)) for field, usual in pairs]
        assert isinstance(family.density(operator.call, float(rng.choice(wild)), *point), float)


@pytest.mark.parametrize(
    ("bounds", "variance"),
    [("5, 5.000001", 1e-12 / 12), ("300, Inf", 300.0**-2 - 6 * 300.0**-4)],  # nearly uniform; Mills's series
)
def test_a_truncated_normal_s_variance_survives_cancellation(rev, bounds, variance):
    rev(f"law = dnNormal(0, 1, {bounds})")
    assert rev.workspace.variables["law"].value.moments()[1] == pytest.approx(variance, rel=1e-5, abs=0)
