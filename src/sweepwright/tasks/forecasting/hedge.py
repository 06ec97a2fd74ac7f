"""Holds the ensemble back from what suited the back-tests' own stretch of time."""

from dataclasses import replace

from sweepwright.core.arrays import in_turn
from sweepwright.ensemble.choice import EnsembleChoice
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.tasks.forecasting.tuned import FORECASTING


def hedged(choice: EnsembleChoice, library: ModelLibrary, first_trials: int) -> EnsembleChoice:
    """Gives a part of the weight, evenly, to the best first trials of each algorithm.

    All series share the same few origins, so even thousands of them tell close trials apart only
    for those times. The first trials were fixed before any result was seen.
    """
    scorer = library.scorer
    early = [entry for entry in library.entries if entry.trial.number < first_trials]
    if scorer is None or scorer.metric.is_custom or not early:
        return choice
    power = 0.5 if scorer.metric.loss == "squared" else 1
    errors = {entry: scorer.loss(entry.predictions) ** power for entry in early}
    margin = FORECASTING.noisy_hedge_margin if library.is_noisy else FORECASTING.hedge_margin
    most = margin * min(errors.values())
    close = [entry for entry in sorted(early, key=errors.__getitem__) if errors[entry] <= most]
    varied = list(in_turn(close, lambda entry: entry.trial.candidate.algorithm))
    if len(close := varied[: FORECASTING.hedge_members]) < 2:
        return choice
    share = FORECASTING.hedge_share
    weights = {entry: (1 - share) * weight for entry, weight in choice.members}
    for entry in close:
        weights[entry] = weights.get(entry, 0) + share / len(close)
    even = share * EnsembleChoice.of([(entry, 1 / len(close)) for entry in close]).predictions
    return replace(
        choice,
        members=sorted(weights.items(), key=lambda member: -member[1]),
        predictions=(1 - share) * choice.predictions + even,
        cross_fitted=(1 - share) * choice.cross_fitted + even,
        runner_up=library.ranked[0],
    )
