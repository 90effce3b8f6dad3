"""Discrete gamma and beta classes against quadrature, published figures and their limits."""

import numpy as np
import pytest
from scipy import integrate, stats

from revlite.jit import compiled
from revlite.maths.discretise import beta_classes, gamma_classes


def classes(kernel, first, second, count=4, median=False):
    out = np.empty(count)
    kernel(first, second, median, out)
    return out


def class_means(law, count):
    return [count * integrate.quad(law.ppf, i / count, (i + 1) / count)[0] for i in range(count)]


def test_yangs_rates():
    assert classes(gamma_classes, 0.5, 0.5) == pytest.approx([0.0334, 0.2519, 0.8203, 2.8944], abs=5e-5)


@pytest.mark.parametrize(
    ("kernel", "first", "second", "law"),
    [
        (gamma_classes, 0.3, 2.0, stats.gamma(0.3, scale=0.5)),
        (gamma_classes, 40.0, 5.0, stats.gamma(40, scale=0.2)),
        (beta_classes, 0.4, 0.7, stats.beta(0.4, 0.7)),
        (beta_classes, 9.0, 2.0, stats.beta(9, 2)),
    ],
)
def test_means_and_medians(kernel, first, second, law):
    medians = law.ppf([0.1, 0.3, 0.5, 0.7, 0.9])
    for form in (kernel, compiled(kernel)):
        assert classes(form, first, second, 5) == pytest.approx(class_means(law, 5))
        assert classes(form, first, second, 5, median=True) == pytest.approx(medians * law.mean() / medians.mean())


@pytest.mark.parametrize("median", [False, True])
@pytest.mark.parametrize("shape", np.logspace(-6, 9, 16))
def test_any_shape_gives_ordered_classes_with_the_right_mean(shape, median):
    rates = classes(gamma_classes, shape, shape, median=median)
    assert rates.min() >= 0 and (np.diff(rates) >= 0).all() and rates.mean() == pytest.approx(1)
    shares = classes(beta_classes, shape, shape, median=median)
    assert shares.min() > 0 and shares.max() < 1 and shares == pytest.approx(1 - shares[::-1], abs=1e-9)


def test_a_huge_shape_gives_the_normal_limit():
    rates = classes(gamma_classes, 1e8, 1e8)
    assert (rates - 1) * 1e4 == pytest.approx(class_means(stats.norm, 4), abs=1e-3)


@pytest.mark.parametrize("kernel", [gamma_classes, beta_classes])
@pytest.mark.parametrize("shape", [0.0, -1.0, np.inf, np.nan])
def test_impossible_shapes_give_nan(kernel, shape):
    assert np.isnan(classes(kernel, shape, 1.0)).all()
