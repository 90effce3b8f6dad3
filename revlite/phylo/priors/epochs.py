"""A birth-death process as a table with a row for each epoch of constant rates, the youngest first.

Let u(t) be the chance that a lineage of age t leaves a sample, p = 1 - u, and q(t) the density of its path to one
given sample. At a time x into an epoch, with E = exp(-A x) and h = (1 - E) / A,

    D = E + C h,    q = q0 E / D^2,    u = (u0 E + U_GAIN h) / D,    p = (p0 E + P_GAIN h) / D.

This form of Stadler's (2010) solution adds only positive terms, and holds also where birth equals death.
"""

from math import inf, nan

from revlite.jit import Matrix, Vector, kernel
from revlite.jit.scalar import divide, exp, expm1, log, sqrt

# An epoch may begin with an event: each lineage is sampled with chance CATCH, and then removed with chance
# CATCH_REMOVAL; just before, it has lived through a mass extinction with chance SPARED.
START, BIRTH, DEATH, SAMPLING, REMOVAL, CATCH, CATCH_REMOVAL, SPARED = range(8)
A, C, LN_Q, U, U_GAIN, P, P_GAIN, CAUGHT_TIP, COLUMNS = range(8, 17)
TINY = 1e-300


@kernel
def tabulate(
    birth: Vector,
    birth_times: Vector,
    death: Vector,
    death_times: Vector,
    sampling: Vector,
    sampling_times: Vector,
    removal: Vector,
    removal_times: Vector,
    kill: Vector,
    kill_times: Vector,
    catch: Vector,
    catch_removal: Vector,
    catch_times: Vector,
    epochs: Matrix,
) -> Matrix:
    """Merge the timelines into `epochs`. Rows that are not needed start at infinity.

    `kill` and `catch_removal` have a value for each of their times, and `catch` one for the present before those.
    If `catch_removal` is empty, `removal` holds. Times that do not ascend make the table NaN.
    """
    b = d = s = r = k = c = 0
    start = 0.0
    for row in range(len(epochs)):
        epochs[row, START] = start
        if start == inf:
            continue
        b, d = _passed(birth_times, start, b), _passed(death_times, start, d)
        s, r = _passed(sampling_times, start, s), _passed(removal_times, start, r)
        k, c = _passed(kill_times, start, k), _passed(catch_times, start, c)
        epochs[row, BIRTH], epochs[row, DEATH] = birth[b], death[d]
        epochs[row, SAMPLING], epochs[row, REMOVAL] = sampling[s], removal[r]
        epochs[row, SPARED] = 1 - kill[k - 1] if k and kill_times[k - 1] == start else 1.0
        epochs[row, CATCH] = catch[c] if row == 0 or (c and catch_times[c - 1] == start) else 0.0
        epochs[row, CATCH_REMOVAL] = catch_removal[c - 1] if c and len(catch_removal) else removal[r]
        _solve(epochs, row)
        start = min(_next(birth_times, b), _next(death_times, d), _next(sampling_times, s))
        start = min(start, _next(removal_times, r), _next(kill_times, k), _next(catch_times, c))
    for times in (birth_times, death_times, sampling_times, removal_times, kill_times, catch_times):
        for i in range(1, len(times)):
            if not times[i - 1] <= times[i]:
                epochs[0, LN_Q] = nan
    return epochs


@kernel(inline=True)
def _passed(times: Vector, age: float, count: int) -> int:
    while count < len(times) and times[count] <= age:
        count += 1
    return count


@kernel(inline=True)
def _next(times: Vector, count: int) -> float:
    return float(times[count]) if count < len(times) else inf


@kernel
def _solve(epochs: Matrix, row: int) -> None:
    """Fill in a row's solution, from its rates and the row before."""
    catch, removal, spared = epochs[row, CATCH], epochs[row, CATCH_REMOVAL], epochs[row, SPARED]
    ln_q, u, p = 0.0, 0.0, 1.0
    if row:
        ln_q, u, p = state_at(epochs, row - 1, epochs[row, START])
        if catch > 0 or spared < 1:
            ln_q += log(max(TINY, (1 - catch) * spared))
    epochs[row, CAUGHT_TIP] = spared * catch * (removal + (1 - removal) * p)
    u, p = spared * (u + catch * p), (1 - spared) + spared * (1 - catch) * p
    birth, death, sampling = epochs[row, BIRTH], epochs[row, DEATH], epochs[row, SAMPLING]
    decay, epochs[row, C], epochs[row, U_GAIN] = coefficients(birth, death, sampling, u)
    total = birth + death + sampling + decay
    epochs[row, P_GAIN] = death * max(0.0, 1 - 2 * p * birth / total) if total > 0 else 0.0
    epochs[row, A], epochs[row, LN_Q], epochs[row, U], epochs[row, P] = decay, ln_q, u, p


@kernel
def coefficients(birth: float, death: float, sampling: float, u: float) -> tuple[float, float, float]:
    """A, C and U_GAIN, for an epoch that starts with the chance `u`."""
    net = birth - death - sampling
    decay = sqrt(net * net + 4 * birth * sampling)
    large = (decay + abs(net)) / 2
    small = birth * sampling / large if large > 0 else 0.0  # (decay - |net|) / 2, without the cancellation
    plus, minus = (large, small) if net > 0 else (small, large)
    return decay, birth * u + minus, u * plus + sampling


@kernel(inline=True)
def elapse(decay: float, time: float) -> tuple[float, float]:
    """E and h."""
    exponent = decay * time
    if exponent > 0.01:
        remaining = exp(-exponent)
        return remaining, (1 - remaining) / decay
    lost = -expm1(-exponent)
    return 1 - lost, lost / decay if exponent > 0 else time


@kernel
def state_at(epochs: Matrix, row: int, age: float) -> tuple[float, float, float]:
    """ln q, u and p at an age within the epoch `row`."""
    time = age - epochs[row, START]
    e, h = elapse(epochs[row, A], time)
    d = e + epochs[row, C] * h
    return (
        epochs[row, LN_Q] - epochs[row, A] * time - 2 * log(d),
        divide(epochs[row, U] * e + epochs[row, U_GAIN] * h, d),
        divide(epochs[row, P] * e + epochs[row, P_GAIN] * h, d),
    )


@kernel(inline=True)
def epoch_of(epochs: Matrix, age: float) -> int:
    row, span = 0, len(epochs)
    while span > 1:
        half = span // 2
        row += half if epochs[row + half, START] <= age else 0
        span -= half
    return row


@kernel
def chance_of_survival(epochs: Matrix, age: float) -> float:
    """That a lineage of this age has a descendant that is sampled at the present."""
    u = 1.0
    for row in range(epoch_of(epochs, age) + 1):
        u *= epochs[row, SPARED] * (1 - epochs[row, CATCH] * epochs[row, CATCH_REMOVAL] if row else epochs[0, CATCH])
        loss = epochs[row, DEATH] + epochs[row, SAMPLING] * epochs[row, REMOVAL]
        decay, c, gain = coefficients(epochs[row, BIRTH], loss, 0.0, u)
        end = min(age, epochs[row + 1, START]) if row + 1 < len(epochs) else age
        e, h = elapse(decay, end - epochs[row, START])
        u = divide(u * e + gain * h, e + c * h)
    return u


@kernel
def ln_birth_mass(epochs: Matrix, age: float) -> float:
    """The log of the integral of birth q from the present to `age`. Node ages among living tips are spread as it."""
    mass = 0.0
    for row in range(epoch_of(epochs, age) + 1):
        end = min(age, epochs[row + 1, START]) if row + 1 < len(epochs) else age
        e, h = elapse(epochs[row, A], end - epochs[row, START])
        mass += divide(epochs[row, BIRTH] * exp(epochs[row, LN_Q]) * h, e + epochs[row, C] * h)
    return log(mass)
