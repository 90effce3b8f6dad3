"""Simulation-based calibration: with a right sampler, the true value is as likely to have any rank among the samples.

See Cook, Gelman and Rubin (2006), J. Comput. Graph. Stat. 15:675.
"""

import functools
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from revlite.engine.samples import flattened
from revlite.errors import RevError
from revlite.graph import law
from revlite.graph.model import Model
from revlite.graph.types import Type
from revlite.inference.analyses.mcmc import Mcmc
from revlite.inference.analyses.replicates import REPLICATED, DataSet, Replicated
from revlite.inference.results.digest import FEWEST_ROWS, digested, settled
from revlite.inference.running.analysis import Site
from revlite.inference.running.job import Place
from revlite.inference.storage.fingerprint import stochastic_by_name
from revlite.jit import Matrix, Rng
from revlite.sink import Tabular

KEPT_SAMPLES = 512
FALSE_ALARM = 0.01  # for all parameters together


class Validation(Replicated):
    kind = "validationAnalysis"

    def __init__(self, template: Mcmc, site: Site, seed: int, simulations: int, directory: str) -> None:
        chain = template.jobs[0].chain
        moved = set(chain.sampler.moved)
        nodes = stochastic_by_name(chain.model).items()
        self._fixed = {name for name, node in nodes if not (node.clamped or node in moved or node.latent in moved)}
        self.directory = directory
        edit = functools.partial(_simulate_and_forget, self._fixed)
        data_sets = [DataSet(Place("", f"Validation_Sim_{at}", directory), edit) for at in range(simulations)]
        setup = replace(template.setup, digest_rows=KEPT_SAMPLES, compares_trees=False)
        super().__init__(setup, site, seed, len(template.jobs), template.combine, data_sets)

    def __str__(self) -> str:
        return f"Validation on {len(self.groups)} simulated data sets"

    @property
    def names(self) -> list[str]:
        return self.jobs[0].digest.names

    def ranks(self) -> Matrix:
        """For each simulation and parameter, the share of the posterior below the truth. Ties are split at random."""
        ranks = []
        for group in self.groups:
            samples, model, rng = settled([job.digest for job in group]), self.recipe.model.copy(), group[0].data_rng()
            if not samples.size:
                raise RevError(f"A summary needs a named number in the model, and a run of {FEWEST_ROWS} generations.")
            _simulate(self._fixed, model, rng)
            truth = np.concatenate([flattened(node.value) for node in digested(model)])
            below, equal = (samples < truth).sum(axis=(0, 1)), (samples == truth).sum(axis=(0, 1))
            ranks.append((below + rng.random(len(truth)) * (equal + 1)) / (samples[..., 0].size + 1))
        return np.array(ranks)

    def summarize(self, probability: float) -> list[str]:
        """How often the central interval held the truth. The ranks go to a file."""
        from scipy.special import bdtr

        ranks, count = self.ranks(), len(self.groups)
        lines = ["\t".join(row) + "\n" for row in [self.names, *np.char.mod("%.4f", ranks)]]
        self.output.write_whole(self.output.path(self.directory) / "ranks.tsv", lines)
        covered = (abs(ranks - 0.5) <= probability / 2).sum(axis=0)
        tail = FALSE_ALARM / 2 / len(self.names)
        low, high = np.searchsorted(bdtr(np.arange(count + 1), count, probability), [tail, 1 - tail])
        suspect = [name for name, hits in zip(self.names, covered, strict=True) if not low <= hits <= high]
        rows = [[name, f"{hits / count:.3f}"] for name, hits in zip(self.names, covered, strict=True)]
        return [
            f"How often the {probability:.0%} interval held the true value, in {count} simulations:",
            Tabular(rows, has_header=False),
            f"A right sampler that has run for long enough gives {low / count:.3f} to {high / count:.3f}.",
            f"Outside that range: {', '.join(suspect)}." if suspect else "All are within that range.",
        ]


def _simulate(fixed: Collection[str], model: Model, rng: Rng) -> None:
    for name, node in stochastic_by_name(model).items():
        if name not in fixed:
            law.redraw(node, rng)


def _simulate_and_forget(fixed: Collection[str], model: Model, rng: Rng) -> None:
    """A chain that started from the truth would pass without ever moving."""
    _simulate(fixed, model, rng)
    _simulate({*fixed, *(name for name, node in stochastic_by_name(model).items() if node.clamped)}, model, rng)


VALIDATION = Type("ValidationAnalysis", REPLICATED, holds=Validation)
