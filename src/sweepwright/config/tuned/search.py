"""How a sweep shares out its time, and chooses its trials."""

from dataclasses import dataclass

from sweepwright.config.tuned import tuned


@dataclass(frozen=True)
class Pacing:
    """How a time budget is shared out."""

    job_share: float = 0.93
    """Jobs aim to end a little before the search does, since none stops at once."""
    step_stretch: float = 1.2
    """A step may take this many times its even share, if the earlier ones were quick."""
    step_floor: float = 0.5
    """It gets this much of that share however slow they were, lest the folds differ too much."""
    least_trial_seconds: float = 0.1
    """No trial opens with less time left, since it would not finish."""
    overdue_factor: float = 3.0
    """A paced job that takes this many times its share, and these seconds more, will not stop."""
    unpaced_share: float = 0.5
    """Of the budget, for a job that cannot adapt. The rest must give a result if it hangs."""
    hung_seconds: float = 600.0
    """With no budget, a job has hung when it takes this long..."""
    hung_factor: float = 50.0
    """...and this many times the slowest so far."""
    early_share: float = 0.2
    """A search that ends with more of its budget left says why."""
    busy_share: float = 0.3
    """A wait of more than this share of the budget is not the workers' usual start..."""
    busy_seconds: float = 3.0
    """...unless it is shorter than this."""
    interrupt_seconds: float = 5.0
    """What the last fits get after Ctrl-C, since someone is waiting."""
    resume_seconds: float = 8.0
    """What a resumed sweep gets at least, so that one killed at its end can finish."""
    refit_share: float = 0.6
    """The most of a resumed sweep's time that goes to fitting earlier trials again."""
    margin_seconds: float = 0.15
    """Kept back for what cannot be measured beforehand, such as the exit itself."""
    unmeasured_share: float = 0.05
    """Kept back for making the model, and again for saving it, until they have been rehearsed."""
    rehearsal_share: float = 0.4
    """That is done with this much of the budget left, when the library has most of its size."""
    fixed_work: float = 6.0
    """Of making the model, the part that does not grow with the library, counted in its trials."""
    assembly_spare: float = 1.5
    """Assembling the model may take this many times its rehearsal, whose choice was another..."""
    assembly_growth: float = 3.0
    """...or as many as the library has since grown slower to predict, up to this."""
    late_member_share: float = 0.025
    """Kept back beside that, for a member that joins later. A longer sweep makes larger ones."""
    final_fit_growth: float = 1.6
    """A fit on all rows takes about this many times a fold's, with some room to spare."""
    final_fit_share: float = 0.4
    """The most that such fits take from the search."""
    alternative_share: float = 0.15
    """The most that the scores under alternative splits do."""
    backlog_share: float = 0.3
    """The most that a slow disk, or a slow MLflow server, does."""
    report_share: float = 0.03
    """For the report, which draws further charts while it has time..."""
    report_seconds: tuple[float, float] = (1.0, 6.0)
    """...within these bounds. The lower one is for the charts that it always has."""


@dataclass(frozen=True)
class Sampling:
    """How the next trial is chosen, and when one is given up."""

    best_kept: int = 24
    """TPE's time grows with its history, so it sees only this many of the best trials..."""
    latest_kept: int = 72
    """...and this many of the latest."""
    random_at_first: int = 6
    """Fewer than Optuna's ten, since the portfolio's trials count among them."""
    retries: int = 20
    """Draws before a point that has run already is accepted."""
    repeated_asks: int = 3
    """Once a sampler has named so many old points in a row, a new one is drawn at random."""
    failures_alike: int = 5
    """When so many first trials fail in one way, the fault is in the code and not in a point."""
    all_failing: int = 30
    """A search on time alone ends when this many trials have failed and none has not."""
    least_for_a_median: int = 5
    """The median of fewer complete trials is too noisy to prune by."""
    trials_in_a_median: int = 100
    """Only the latest count, which keeps its cost flat."""


@dataclass(frozen=True)
class Portfolio:
    """How a table's time is shared among the families of algorithms."""

    base_share: float = 0.1
    """The attention that a family gets beside its weight in the ensemble."""
    untried_share: float = 0.5
    """In its place, for a family with no result yet."""
    queue_share: float = 0.2
    """Added in the portfolio's queue, so that one weak start does not hold its family back."""
    trials_to_trust: int = 4
    """A lead among fewer trials means little, so until then they start in order."""
    trial_share: float = 0.16
    """Of all the cores' time, what a trial may take. A short sweep then has some ten members."""
    leading_weight: float = 0.7
    """A family with more attention than this leads..."""
    leader_share: float = 0.4
    """...and its trials may take this share, since longer training then beats more members."""
    sample_share: float = 0.04
    """What a trial on a sample of a large table may take."""
    spared_share: float = 0.04
    """A portfolio entry this quick is never pruned, since the stacker may have use for it."""
    last_trial_share: float = 0.02
    """With this much time left, even a slow family may start, since pacing shortens its fits."""
    least_growth: float = 1.5
    """Fewer times the rows would not be worth a fit of their own."""
    sample_growth: float = 4.0
    """The most that a family of quadratic cost grows at once, since it cannot stop early."""
    row_power: float = 0.8
    """How the time of the other families grows with the rows: less than in proportion."""
    promotion_plan: float = 0.6
    """The share of the time left that a promoted trial is sized for..."""
    promotion_share: float = 0.85
    """...and that it may take."""
    nearly_all_rows: float = 0.7
    """A larger sample might as well be the whole table."""
    settle_seconds: float = 60.0
    """After this long..."""
    settle_trials: int = 300
    """...and this many trials, a search ends if its later half brought no real gain."""
    settle_unexplained: float = 0.5
    """On a small table with more of its loss unexplained, the search soon fits only noise..."""
    settle_starts: float = 1.5
    """...so that holds there after this many times the portfolio's trials, however early."""
    least_for_a_race: int = 3
    """An ensemble of fewer trials is no yardstick to prune by."""
    race_weight: float = 0.15
    """The weight with which a running trial is tried in the ensemble."""
    race_errors: float = 0.75
    """The standard errors by which it must make that worse to be pruned."""
    race_errors_when_noisy: float = 1.5
    """A small table has time to spare and noisy folds, so it takes more there."""
    leading_members: int = 3
    """These carry most of an ensemble's weight, so only they are scored under other splits."""
    most_refits: int = 30
    """How many earlier trials are fitted again when a table is read in a new way."""


@dataclass(frozen=True)
class GaussianProcessSearch:
    """The Gaussian process sampler."""

    least_at_first: int = 5
    """Trials that are spread out before there is a model: one more than the parameters..."""
    most_at_first: int = 10
    """...within these two bounds."""
    spread_candidates: int = 8
    """Each is the furthest of so many. More would push them all into the corners."""
    most_trials: int = 100
    """A fit takes the cube of the trials that it sees."""
    warp_offset: float = 0.15
    """Added before the logarithm, as a share of the usual excess over the best trial."""
    most_excess: float = 30.0
    """A trial that is this many times further behind has diverged, and how far does not matter."""
    length_scale: float = 0.5
    """The likeliest length scale, for each root of the number of parameters..."""
    length_spread: float = 1.0
    """...and the standard deviation of its logarithm."""
    noise: float = 0.01
    """The likeliest share of the variance that is noise..."""
    noise_spread: float = 2.0
    """...which may be far more or less."""
    fit_evaluations: int = 12
    """Enough, since each fit starts from the last one."""
    candidates: int = 250
    """Points in each round of the search for the largest expected improvement."""
    reaches: tuple[float, ...] = (0.15, 0.15, 0.06, 0.02)
    """How far they lie from the best ones so far, round by round."""
    leaders: int = 5
    """How many of those are followed, so that one peak does not hide another."""


@dataclass(frozen=True)
class CurvePruning:
    """Pruning between epochs."""

    least_complete: int = 2
    """These trials run to their end first, to show what a whole curve looks like."""
    leaders: int = 3
    """A trial that keeps up with any of so many of the best is never stopped."""
    least_epochs: int = 3
    """Three points are the fewest that show a curve's bend."""
    powers: tuple[float, float] = (-0.5, 2.0)
    """Bounds on the power of the epochs that a curve is carried on by. A straight line has 1."""
    optimism: float = 1.0
    """It is given this many times the gain that it is on course for..."""
    noise_allowance: float = 1.0
    """...and this many times its noise."""
    dormant_share: float = 0.25
    """A curve that has not moved yet, as in a warm-up, gets this share of the epochs."""


PACING = tuned("pacing", Pacing)
SAMPLING = tuned("sampling", Sampling)
PORTFOLIO = tuned("portfolio", Portfolio)
GP = tuned("gp", GaussianProcessSearch)
CURVES = tuned("curves", CurvePruning)
