"""Chooses the winner, and repeats that choice out of sample to learn what it is really worth."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from sweepwright.config.tuned.ensemble import SELECTION, STACKING
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.optional import OptionalSteps
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.ensemble.parts import held_out_parts
from sweepwright.ensemble.selection import greedy_weights, trimmed
from sweepwright.ensemble.stacking import fit_stacker
from sweepwright.metrics.scorer import Scorer
from sweepwright.models.stacker import Stacker
from sweepwright.tuning.objective import JobResult

MOST_SCORED_CELLS = 3_000_000


@dataclass(frozen=True)
class EnsembleChoice:
    """The winner of a sweep: one trial or an ensemble, with its out-of-fold predictions.

    Attributes
    ----------
    members : each trial and its weight in the average. One with none is there for the `stacker`.
    predictions : the winner's out-of-fold predictions.
    cross_fitted : predicts each row with a winner that was chosen without that row.
    runner_up : the single trial to compare the winner with.
    skipped : a sentence for each step that failed.
    """

    members: list[tuple[TrialResult, float]]
    predictions: Array
    cross_fitted: Array
    runner_up: TrialResult | None
    stacker: Stacker | None = None
    skipped: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, members: list[tuple[TrialResult, float]], runner_up: TrialResult | None = None
    ) -> EnsembleChoice:
        """From members and weights that were not chosen on these rows, so need no cross-fitting."""
        predictions = np.sum([entry.calibrated() * weight for entry, weight in members], axis=0)
        return cls(members, predictions, predictions, runner_up)

    def among(self, trials: Collection[int]) -> EnsembleChoice:
        """The choice with only these trials, which share the other members' weight."""
        kept = [(entry, weight) for entry, weight in self.members if entry.trial.number in trials]
        if len(kept) == len(self.members):
            return self
        total = sum(weight for _, weight in kept)
        smaller = self.of([(entry, weight / total) for entry, weight in kept], self.runner_up)
        return replace(smaller, skipped=self.skipped)

    def kept_folds(self) -> list[list[JobResult]]:
        """For each member, the fold models to predict with.

        A stacker brings many members of little influence, which keep only a few, except on a
        small table, whose fold models differ much. Each keeps the first fold, and the others go
        round.
        """
        every = [entry.folds or [] for entry, _ in self.members]
        if self.stacker is None or len(self.predictions) < SELECTION.noisy_rows:
            return every
        influence = self.stacker.influence(np.array([weight for _, weight in self.members]))
        kept, turn = [], 0
        for (first, *others), share in zip(every, influence, strict=True):
            count = min(int(STACKING.fold_models * abs(share)), len(others))
            in_turn = [others[(turn + step) % len(others)] for step in range(count)]
            kept.append([first, *in_turn])
            turn += count
        return kept


def choose_ensemble(library: ModelLibrary, scorer: Scorer, stacks: bool = False) -> EnsembleChoice:
    """Chooses the winner from the model library, with a stacker if `stacks` allows one.

    If that fails, it falls back on the best trial, whose own score then flatters it a little.
    """
    best, optional = library.ranked[0], OptionalSteps()
    choice = optional.attempt(
        "The choice among the trials", lambda: _chosen(library, scorer, optional, stacks)
    )
    choice = choice or EnsembleChoice.of([(best, 1.0)])
    return replace(choice, skipped=tuple(optional.skipped))


def _chosen(
    library: ModelLibrary, scorer: Scorer, optional: OptionalSteps, stacks: bool
) -> EnsembleChoice:
    if library.scorer is None or len(library.ranked) == 1:
        return _best_trial(library, scorer)
    plain = ensemble = _ensemble(library, scorer)
    if stacks and len(scorer) >= STACKING.least_rows:
        with_stacker = optional.attempt("The stacker", lambda: _stacked(plain, library, scorer))
        ensemble = with_stacker or plain
    if not scorer.metric.is_custom:
        return ensemble
    # The ensemble is weighted by a stand-in loss, which a user's own metric may disagree with.
    options = (ensemble, _best_trial(library, scorer))
    return min(options, key=lambda choice: scorer.metric.as_loss(scorer.score(choice.cross_fitted)))


def _ensemble(library: ModelLibrary, scorer: Scorer) -> EnsembleChoice:
    ranked, everyone = library.ranked, library.entries
    parts = [seen for seen, _ in held_out_parts(library.sample)]
    chosen = _selections(library, everyone, parts)
    if len(ranked) == len(everyone):
        ranked_indices = [everyone.index(entry) for entry in ranked]
        weights = np.mean(chosen, axis=0)[ranked_indices]
    else:
        weights = np.mean(_selections(library, ranked, parts), axis=0)
    costs = np.array([entry.cost for entry in ranked])
    weights = trimmed(library.sample, library.values(ranked), weights, costs)
    members = [
        (entry, float(weight)) for entry, weight in zip(ranked, weights, strict=True) if weight
    ]
    members.sort(key=lambda member: -member[1])
    predictions = library.averaged({entry.trial.number: weight for entry, weight in members})
    if len(library.sample) < len(scorer):
        cross_fitted = predictions  # a few weights cannot fit this many rows
    else:
        selections = iter(chosen)
        cross_fitted = _cross_fit(scorer, everyone, lambda seen: next(selections))
    runner_up = next(entry for entry in ranked if len(members) > 1 or entry is not members[0][0])
    return EnsembleChoice(members, predictions, cross_fitted, runner_up)


def _stacked(plain: EnsembleChoice, library: ModelLibrary, scorer: Scorer) -> EnsembleChoice:
    """The ensemble with a stacker, unless that does harm on rows that it was not fitted on."""
    others = [entry for entry in library.ranked if library.is_anchor(entry) or not library.is_noisy]
    choice = stacked(plain, scorer, others)
    stacked_loss = scorer.loss(choice.cross_fitted)
    is_harmless = stacked_loss < STACKING.noise * scorer.loss(plain.cross_fitted)
    if len(choice.members) > 1 and is_harmless:
        return replace(choice, runner_up=library.ranked[0])
    return plain


def stacked(
    plain: EnsembleChoice, scorer: Scorer, others: Sequence[TrialResult] = ()
) -> EnsembleChoice:
    """Fits a stacker on the members, and on those of the `others` that are worth their cost."""
    weights = dict(plain.members)
    entries = list(dict.fromkeys([*weights, *others]))
    members = np.stack([entry.calibrated() for entry in entries], axis=1)
    unit_price = SELECTION.price_of_speed / sum(entry.cost for entry in weights)
    prices = np.array([0 if entry in weights else unit_price * entry.cost for entry in entries])
    parts = [held for _, held in held_out_parts(scorer)]
    is_small = len(scorer) < SELECTION.noisy_rows
    fits = fit_stacker(scorer, members, plain.predictions, parts, prices, is_small)
    cross_fitted = np.empty_like(plain.cross_fitted)
    for held, stacker in zip(parts, fits.without_part, strict=True):
        cross_fitted[held] = stacker.apply(members[held], plain.cross_fitted[held])
    kept = [i for i, entry in enumerate(entries) if entry in weights or fits.stacker.weights[i]]
    stacker = fits.stacker.among(kept)
    return EnsembleChoice(
        [(entries[index], weights.get(entries[index], 0.0)) for index in kept],
        stacker.apply(members[:, kept], plain.predictions),
        cross_fitted,
        plain.runner_up,
        stacker,
    )


def _selections(
    library: ModelLibrary, entries: list[TrialResult], parts: list[Array]
) -> list[Array]:
    """Weights for `entries`, chosen on each part of the rows in turn."""
    values, everyone = library.values(entries), np.arange(len(entries))
    anchors = np.flatnonzero([library.is_anchor(entry) for entry in entries])
    subsets = [everyone, anchors] if 1 < len(anchors) < len(entries) else [everyone]
    owners, selections = library.sample.owners(least=4), []
    for seed, rows in enumerate(parts):
        # On a small table one selection follows the noise, and several on half the rows do less.
        row_samples = _halves(rows, owners[rows], seed) if library.is_noisy else [rows]
        weights = np.zeros(len(entries))
        for subset, chosen in product(subsets, row_samples):
            judge = library.sample.take(chosen)
            weights[subset] += greedy_weights(judge, values[subset][:, chosen])
        selections.append(weights / weights.sum())
    return selections


def _halves(rows: Array, owners: Array, seed: int) -> list[Array]:
    """Two random halves of the rows, which keep each group whole."""
    shuffled = np.random.default_rng(seed).permutation(np.unique(owners))
    return [rows[np.isin(owners, half)] for half in np.array_split(shuffled, min(2, len(shuffled)))]


def _best_trial(library: ModelLibrary, scorer: Scorer) -> EnsembleChoice:
    best, *others = library.ranked
    everyone = library.entries

    def pick(seen: Array) -> Array:
        most_rows = max(500, MOST_SCORED_CELLS // (SELECTION.parts * len(everyone)))
        seen = seen[sample_rows(len(seen), most_rows)]
        judge = scorer.take(seen)
        losses = [scorer.metric.as_loss(judge.score(entry.predictions[seen])) for entry in everyone]
        weights = np.zeros(len(everyone))
        weights[np.argmin(np.nan_to_num(losses, nan=np.inf))] = 1
        return weights

    cross_fitted = _cross_fit(scorer, everyone, pick) if len(everyone) > 1 else best.calibrated()
    runner_up = others[0] if others else None
    return EnsembleChoice([(best, 1.0)], best.calibrated(), cross_fitted, runner_up)


def _cross_fit(
    scorer: Scorer, entries: list[TrialResult], choose: Callable[[Array], Array]
) -> Array:
    """Predicts each part of the rows with the weights that `choose` gives for the other rows."""
    cross_fitted = np.zeros_like(entries[0].predictions)
    for seen, held in held_out_parts(scorer):
        weights = choose(seen)
        for index in np.flatnonzero(weights):
            cross_fitted[held] += entries[index].calibrated(held) * weights[index]
    return cross_fitted
