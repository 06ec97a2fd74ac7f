"""How the model is chosen among the trials, and how it is judged."""

from dataclasses import dataclass

from sweepwright.config.tuned import tuned


@dataclass(frozen=True)
class Selection:
    """Greedy ensemble selection, and what the model library keeps for it."""

    rounds: int = 25
    """Members are added this many times, so weights come in steps of 4%."""
    shortlist: int = 6
    """Only the trials with the steepest slope are tried in a round, which keeps it quick."""
    price_of_speed: float = 0.003
    """The rise in loss that is accepted for saving all of the time that predicting takes."""
    small_weight: float = 0.04
    """A member with more weight is a hedge against noise, unless it costs far more too."""
    parts: int = 5
    """A choice is cross-fitted on this many parts, each of which costs a selection."""
    most_rows: int = 30_000
    """A few weights are settled by this many rows, and more would only take time."""
    noisy_rows: int = 4000
    """With fewer rows a long search fits the folds, so the choice is held back."""
    noisy_groups: int = 200
    """So it is with fewer groups or stretches of time, whose rows share their luck."""
    real_gain: float = 0.4
    """A smaller fall in the loss, in standard errors, is mostly the search fitting the folds."""
    best_kept: int = 6
    """The best trials keep their models, since a later selection may want them."""
    recent_members_kept: int = 24
    """So do recent members, which often come back."""
    most_predictions: int = 300
    """Losers keep their predictions, since cross-fitting the choice needs them."""
    calibration_prior_rows: float = 5.0
    """Rows' worth of belief that probabilities were right already."""


SELECTION = tuned("selection", Selection)


@dataclass(frozen=True)
class Stacking:
    """The ridge regression that corrects the ensemble's average."""

    least_rows: int = 200
    """On fewer, its weights would be noise."""
    noise: float = 1.02
    """Out of sample, a stacker that helps can look this much worse by chance."""
    fold_models: int = 14
    """How many fold models a member with all the influence would be worth."""
    trial_ridge: float = 70.0
    """One over the variance that is expected of a trial's weight."""
    average_ridge: float = 10.0
    """The same for the average's, which may move further."""
    most_doubt: float = 15.0
    """The ridge grows by up to this, on a small table that the models explain little of."""
    trial_floor: float = 3e-3
    """A trial's probabilities below this are too rough to compare."""
    least_gain: float = 0.6
    """A trial that lowers the summed loss by less is fitting noise."""
    newton_steps: int = 3
    """Enough, since the start is near the optimum."""


STACKING = tuned("stacking", Stacking)


@dataclass(frozen=True)
class Uncertainty:
    """The estimate's interval, and a regressor's bounds."""

    resamples: int = 60
    """Enough for a standard error, which is all that is taken from them."""
    fold_dependence: float = 1.25
    """Resampling leaves out that the folds share training rows, and that the model varies."""
    lucky_errors: float = 1.5
    """A lead over the baseline of fewer standard errors is put down to luck."""
    tables: int = 20
    """The interval allows for the worst error in this many tables of the same size..."""
    most_stretch: float = 5.0
    """...up to this many times the worst that was seen."""
    least_rows_for_a_spread: int = 150
    """With fewer, all rows get bounds of one width."""
    least_spread: float = 0.25
    """No row's bounds are narrower than this share of the mean, however sure the trees are."""


UNCERTAINTY = tuned("uncertainty", Uncertainty)
