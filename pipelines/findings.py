"""The numbers of docs/results.md, each from a study by way of sweep's analyses."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.stats import binomtest

import sweep
from pipelines.studies import Study
from sweep.analysis.counting import finished
from sweep.analysis.predictors import predictor_ranks
from sweep.cube.draws import families_of, has_redrawn
from sweep.cube.selection import is_searched, options_of
from sweep.tables import tidy
from sweep.tables.draws import quantile_table
from sweep.tables.results import threshold_table

THEOREM = "theorem_4_3"


class Design(NamedTuple):
    """What a study ran. Its lists ascend."""

    samples: list[int]
    dims: list[int]
    draws: int  #: in each family, or 1
    widths: list[int]
    etas: list[float]
    epsilons: list[float]
    seeds: int
    method: str
    is_of_the_theorem: bool  #: whether the paper's results apply
    is_redrawn: bool
    is_searched: bool
    runs: int  #: those of splitting included
    undecided: int


def design(study: Study) -> Design:
    cube = study.cube
    counts = sweep.failure_probability(cube)
    return Design(
        samples=np.unique(cube.samples).tolist(),
        dims=np.unique(cube.dim).tolist(),
        draws=max(map(len, families_of(cube).values()), default=1),
        widths=cube.width.values.tolist(),
        etas=cube.eta.values.tolist(),
        epsilons=cube.epsilon.values.tolist(),
        seeds=cube.sizes["seed"],
        method=options_of(cube).method,
        is_of_the_theorem=bool(cube.applies.any()),
        is_redrawn=has_redrawn(cube),
        is_searched=is_searched(cube),
        runs=int(np.fmax(counts.runs, cube.rare_runs).sum()),
        undecided=int(counts.undecided.sum()),
    )


class Width(NamedTuple):
    """The smallest width of a dataset, or a quantile of it over a family's draws."""

    name: str
    samples: int
    dim: int
    eta: float
    epsilon: float
    estimate: float
    above: float
    upper: float
    log10_theorem: float
    beyond: int = 0  #: the draws for which no width of the grid was enough

    @property
    def orders_to_spare(self) -> float:
        return float(self.log10_theorem - np.log10(self.estimate))


def widths(study: Study) -> list[Width]:
    """One for each dataset, η and ε."""
    table = threshold_table(study.cube, interval=study.interval)
    return [
        Width(
            row.dataset,
            *_shape(study.cube, row.dataset),
            *(row.eta, row.epsilon, row.estimate, row.above, row.upper, row.log10_theorem_width),
        )
        for row in table.itertuples()
    ]


def widths_over_draws(study: Study, quantile: float = 0.5) -> list[Width]:
    """One for each family, η and ε."""
    table = quantile_table(study.cube, quantile, interval=study.interval)
    families = families_of(study.cube)
    return [
        Width(
            row.family,
            *_shape(study.cube, families[row.family][0]),
            *(row.eta, row.epsilon, row.estimate, row.above, row.upper, row.log10_theorem_width),
            row.beyond,
        )
        for row in table.itertuples()
    ]


def _shape(cube: xr.Dataset, dataset: str) -> tuple[int, int]:
    data = cube.sel(dataset=dataset)
    return data.samples.item(), data.dim.item()


def draws_by_width(study: Study) -> list[int]:
    """How many draws have each width of the grid as their smallest, and then how many have none."""
    found = sweep.smallest_width(study.cube, interval=study.interval).estimate
    return [int((found == width).sum()) for width in [*study.cube.width.values, np.inf]]


def rank_correlations(study: Study) -> dict[str, float]:
    """Of each measure of the data with the draws' widths, in a study of one η and one ε."""
    found = predictor_ranks(study.cube, interval=study.interval)
    return found.correlation.squeeze(["eta", "epsilon"]).to_series().to_dict()


def failures(study: Study) -> xr.DataArray:
    """The runs that fail, over (dataset, width), in a study of one η."""
    return sweep.failure_probability(study.cube).failures.squeeze("eta")


class Slope(NamedTuple):
    """An exponent with its interval, and the same fit to the widths that Theorem 4.3 demands."""

    estimate: float
    lower: float
    upper: float
    theorem: float = np.nan


def exponent(study: Study, quantity: str, least_samples: int = 0) -> Slope:
    """The exponent of the smallest width in a quantity of `sweep.scaling_exponents`."""
    cube = study.cube.isel(dataset=study.cube.samples.values >= least_samples)
    found = sweep.scaling_exponents(cube, interval=study.interval).sel(quantity=quantity)
    return Slope(*(found[name].item() for name in Slope._fields))


class Laws(NamedTuple):
    """A logarithm and a power of 1/ε, both fitted to the widths of one draw."""

    widths: dict[float, float]  #: the estimated smallest width at each ε
    log10_theorem: float  #: at the least ε
    per_decade: Slope  #: the logarithm's neurons for each tenfold of 1/ε
    logarithm_misfit: float
    power_misfit: float
    logarithm_is_supported: bool


def laws(study: Study) -> list[Laws]:
    """One for each dataset."""
    found = []
    for dataset in study.cube.dataset.values:
        cube = study.cube.sel(dataset=dataset).squeeze("eta")
        fits = sweep.width_laws(cube)
        logarithm, power = fits.sel(law="logarithm"), fits.sel(law="power")
        slopes = (np.log(10) * logarithm[name].item() for name in ("estimate", "lower", "upper"))
        found.append(
            Laws(
                widths=sweep.rare_width(cube).estimate.to_series().to_dict(),
                log10_theorem=cube.log10_width_min.sel(result=THEOREM).max().item(),
                per_decade=Slope(*slopes),
                logarithm_misfit=logarithm.misfit.item(),
                power_misfit=power.misfit.item(),
                logarithm_is_supported=logarithm.supported.item(),
            )
        )
    return found


class TwoSteps(NamedTuple):
    """The same starts at a study's least η and at its greatest."""

    eta: float  #: the least
    theorem_eta: float  #: the theorem's bound on η, at its lowest over the datasets and ε
    median_steps: float  #: at the least η
    starts: int  #: triples of a dataset, a width and a seed that were run at both
    only_small_fails: int  #: starts that fail at the least η and hold at the greatest
    only_large_fails: int
    widths: int  #: pairs of a dataset and an ε
    equal_widths: int  #: those with the same estimate of the smallest width at both η

    @property
    def theorem_allows_it(self) -> bool:
        return self.eta < self.theorem_eta

    @property
    def all_widths_equal(self) -> bool:
        return self.equal_widths == self.widths

    @property
    def sign_test(self) -> float:
        """The p-value of a difference being as likely to go either way."""
        differing = self.only_small_fails + self.only_large_fails
        return binomtest(self.only_small_fails, differing).pvalue if differing else 1.0


def two_steps(study: Study) -> TwoSteps:
    cube = study.cube
    small, large = (cube.verdict.isel(eta=end, drop=True) for end in (0, -1))
    holds, fails = sweep.Verdict.HOLDS, sweep.Verdict.FAILS
    found = sweep.smallest_width(cube, interval=study.interval).estimate
    equal = found.isel(eta=0, drop=True) == found.isel(eta=-1, drop=True)
    return TwoSteps(
        eta=cube.eta[0].item(),
        theorem_eta=cube.eta_max.sel(result=THEOREM).min().item(),
        median_steps=cube.steps.isel(eta=0).median().item(),
        starts=int((finished(small) & finished(large)).sum()),
        only_small_fails=int(((small == fails) & (large == holds)).sum()),
        only_large_fails=int(((small == holds) & (large == fails)).sum()),
        widths=equal.size,
        equal_widths=int(equal.sum()),
    )


class Slack(NamedTuple):
    """The median run's end beside the proof's limits, at the smallest width that is enough."""

    width: int
    movement_over_radius: float  #: the weights' movement ÷ what Proposition 4.2 allows
    lemma_over_movement: float  #: Lemma 3.6's bound on that movement ÷ the movement
    gram_over_limits: list[float]  #: each Gram matrix's distance and drift ÷ their limits
    movement_slope: Slope  #: in the width


def slack(study: Study) -> Slack:
    """Of a study with one dataset, η and ε, whose runs go on to convergence."""
    cube = study.cube.squeeze(["dataset", "eta", "epsilon"])
    enough = sweep.smallest_width(cube, interval=study.interval).estimate.item()
    width = int(min(enough, cube.width.max().item()))
    proof = sweep.proof_trajectory(cube.sel(width=width), 0.5).squeeze("quantile")
    end = proof.estimate.isel(probe=-1, drop=True)
    measured = end.fillna(proof.estimate.isel(probe=0, drop=True))  # Lemma 3.16 is for step 0.
    movement = {"quantity": "weight_movement"}
    grams = {"quantity": ["distance_g", "distance_h", "drift_g", "drift_h"]}
    slope = sweep.width_slopes(cube, "weight_movement_final", interval=study.interval)
    return Slack(
        width=width,
        movement_over_radius=(measured / proof.radius).sel(movement).item(),
        lemma_over_movement=(proof.bound / measured).sel(movement).item(),
        gram_over_limits=(measured / proof.bound).sel(grams).values.tolist(),
        movement_slope=Slope(slope.estimate.item(), slope.lower.item(), slope.upper.item()),
    )


class Rates(NamedTuple):
    """Sustained rates, as multiples of the theorem's."""

    narrowest: float
    widest: float
    infinite: float


def median_rates(study: Study) -> Rates:
    """At the ends of the grid, in a study of one dataset and one η."""
    medians = sweep.rate_quantiles(study.cube, 0.5).estimate.values.ravel()
    return Rates(medians[0], medians[-1], study.cube.rate_infinite_width.item())


class Training(NamedTuple):
    """Medians over the seeds of one width, at the last step."""

    width: int
    steps: float
    loss: float  #: E(n)/E(0)
    flipped_share: float
    movement: float


def training(study: Study) -> list[Training]:
    """One for each width, in a study of one dataset and one η."""
    cube = study.cube.assign(relative_loss=study.cube.loss_final / study.cube.loss_initial)
    names = ["steps", "relative_loss", "flipped_share_final", "weight_movement_final"]
    medians = tidy(sweep.diagnostic_quantiles(cube, names, 0.5).estimate)
    table = medians.pivot(index="width", columns="quantity", values="estimate")
    return [Training(*row) for row in table[names].itertuples()]
