"""Random Newick strings, and DendroPy's reading of them."""

import dendropy

AWKWARD_NAMES = [
    "Rana temporaria",
    "d'Urville",
    "sp. (7)",
    "a[1]",
    "x;y,z:0",
    "Çağri_ü",
    "北极熊",
    '"q"',
    "{01}",
    "a=b]/H1N1",
]


def random_newick(rng, n_tips, rooted=False, dated=False, ancestors=0.0, names=None):
    """Tips are t0, t1 and so on. In a dated tree the last third are fossils, and some of those are ancestors."""
    names = names or [f"t{tip}" for tip in range(n_tips)]
    ages = [float(rng.uniform(0.1, 1)) if dated and 3 * tip >= 2 * n_tips else 0.0 for tip in range(n_tips)]
    pending = list(zip(names, ages, strict=True))
    while len(pending) > 1:
        count = 3 if len(pending) == 3 and not (rooted or dated) else 2
        joined = [pending.pop(rng.integers(len(pending))) for _ in range(count)]
        oldest, age = max(joined, key=lambda pair: pair[1])
        if not (oldest in names and age > 0 and rng.random() < ancestors):
            age += float(rng.uniform(0.05, 1))
        lengths = [age - below if dated else float(rng.exponential(0.1)) for _, below in joined]
        branches = (f"{text}:{length!r}" for (text, _), length in zip(joined, lengths, strict=True))
        pending.append((f"({','.join(branches)})", age))
    return pending[0][0] + ";"


def dendropy_trees(newicks, rooted=False):
    return dendropy.TreeList.get(
        data="\n".join(newicks),
        schema="newick",
        rooting="force-rooted" if rooted else "force-unrooted",
        preserve_underscores=True,
    )
