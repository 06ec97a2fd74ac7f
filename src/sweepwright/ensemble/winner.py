"""Chooses the winner, and repeats that choice out of sample to learn what it is really worth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.optional import OptionalSteps
from sweepwright.core.scoring import Scorer
from sweepwright.ensemble.pool import NOISY_ROWS, Entry, Pool
from sweepwright.ensemble.selection import PRICE_OF_SPEED, greedy_weights, trimmed
from sweepwright.ensemble.stacking import fit_stack
from sweepwright.evaluation.problem import Outcome
from sweepwright.models.correction import Correction

PARTS = 5
# Out of sample, a correction that helps can look this much worse by chance.
CORRECTION_NOISE = 1.02
LEAST_ROWS_TO_CORRECT = 200
# How many fold models a member with all the say would be worth.
FOLD_MODELS = 14
MOST_SCORED_CELLS = 3_000_000


@dataclass(frozen=True)
class Winner:
    """`honest` predicts each row with a winner that was chosen without that row.

    A member with no weight in the average is there for the `correction`. `skipped` tells of the
    steps that failed.
    """

    members: list[tuple[Entry, float]]
    predictions: Array
    honest: Array
    runner_up: Entry | None
    correction: Correction | None = None
    skipped: tuple[str, ...] = ()

    def kept_folds(self) -> list[list[Outcome]]:
        """For each member, the fold models to predict with.

        A correction brings many members with little say, and those keep only a few, except on a
        small table, whose fold models differ much. Each keeps the first fold, which the report
        needs. The others go round, so that all rows count alike.
        """
        every = [entry.folds or [] for entry, _ in self.members]
        if self.correction is None or len(self.predictions) < NOISY_ROWS:
            return every
        says = self.correction.says(np.array([weight for _, weight in self.members]))
        kept, turn = [], 0
        for (first, *others), say in zip(every, says, strict=True):
            count = min(int(FOLD_MODELS * abs(say)), len(others))
            kept.append([first, *(others[(turn + step) % len(others)] for step in range(count))])
            turn += count
        return kept


def choose_winner(pool: Pool, scorer: Scorer, corrects: bool = False) -> Winner:
    """Falls back on the best trial as it is, whose own score then flatters it a little."""
    best, optional = pool.ranked[0], OptionalSteps()
    winner = optional.attempt(
        "The choice among the trials", lambda: _chosen(pool, scorer, optional, corrects)
    )
    winner = winner or Winner([(best, 1.0)], best.calibrated(), best.calibrated(), None)
    return replace(winner, skipped=tuple(optional.skipped))


def _chosen(pool: Pool, scorer: Scorer, optional: OptionalSteps, corrects: bool) -> Winner:
    if pool.scorer is None or len(pool.ranked) == 1:
        return _best_trial(pool, scorer)
    plain = ensemble = _ensemble(pool, scorer)
    if corrects and len(scorer) >= LEAST_ROWS_TO_CORRECT:
        corrected = optional.attempt("The correction", lambda: _corrected(plain, pool, scorer))
        ensemble = corrected or plain
    if not scorer.metric.is_custom:
        return ensemble
    # The ensemble is weighted by a stand-in loss, which a user's own metric may disagree with.
    options = (ensemble, _best_trial(pool, scorer))
    return min(options, key=lambda winner: scorer.metric.as_loss(scorer.score(winner.honest)))


def held_out_parts(scorer: Scorer) -> Iterator[tuple[Array, Array]]:
    """Rows to choose on, and rows to judge the choice on. Groups stay whole."""
    owners = (
        np.arange(len(scorer))
        if scorer.groups is None
        else np.unique(scorer.groups, return_inverse=True)[1]
    )
    if owners.max() == 0:
        owners = np.arange(len(scorer))
    order = np.random.default_rng(0).permutation(owners.max() + 1)
    if scorer.groups is None and scorer.metric.loss == "log":
        order = np.argsort(np.lexsort((order, scorer.truth)))  # the same mix of classes in each
    part_of = order[owners] % PARTS
    for part in np.unique(part_of):
        held = part_of == part
        yield np.flatnonzero(~held if not held.all() else held), np.flatnonzero(held)


def _ensemble(pool: Pool, scorer: Scorer) -> Winner:
    ranked, everyone = pool.ranked, pool.entries
    parts = [seen for seen, _ in held_out_parts(pool.sample)]
    chosen = _selections(pool, everyone, parts)
    if len(ranked) == len(everyone):
        weights = np.mean(chosen, axis=0)[[everyone.index(entry) for entry in ranked]]
    else:
        weights = np.mean(_selections(pool, ranked, parts), axis=0)
    weights = trimmed(pool.sample, pool.values(ranked), weights, np.array([e.cost for e in ranked]))
    members = sorted(
        ((e, float(w)) for e, w in zip(ranked, weights, strict=True) if w), key=lambda m: -m[1]
    )
    predictions = pool.blended({entry.trial.number: weight for entry, weight in members})
    if len(pool.sample) < len(scorer):
        honest = predictions  # a few weights cannot fit this many rows
    else:
        selections = iter(chosen)
        honest = _out_of_sample(scorer, everyone, lambda seen: next(selections))
    runner_up = next(entry for entry in ranked if len(members) > 1 or entry is not members[0][0])
    return Winner(members, predictions, honest, runner_up)


def _corrected(plain: Winner, pool: Pool, scorer: Scorer) -> Winner:
    """The ensemble with a correction, unless that does harm on rows that it was not fitted on."""
    weights = dict(plain.members)
    others = [e for e in pool.ranked if pool.is_anchor(e) or not pool.is_noisy]
    entries = list(dict.fromkeys([*weights, *others]))
    members = np.stack([entry.calibrated() for entry in entries], axis=1)
    unit_price = PRICE_OF_SPEED / sum(entry.cost for entry in weights)
    prices = np.array([0 if entry in weights else unit_price * entry.cost for entry in entries])
    parts = [held for _, held in held_out_parts(scorer)]
    stack = fit_stack(scorer, members, plain.predictions, parts, prices, pool.is_noisy)
    honest = np.empty_like(plain.honest)
    for held, correction in zip(parts, stack.without_part, strict=True):
        honest[held] = correction.apply(members[held], plain.honest[held])
    kept = [p for p, e in enumerate(entries) if e in weights or stack.correction.weights[p]]
    if len(kept) == 1 or not scorer.loss(honest) < CORRECTION_NOISE * scorer.loss(plain.honest):
        return plain
    correction = stack.correction.among(kept)
    return Winner(
        [(entries[index], weights.get(entries[index], 0.0)) for index in kept],
        correction.apply(members[:, kept], plain.predictions),
        honest,
        pool.ranked[0],
        correction,
    )


def _selections(pool: Pool, entries: list[Entry], parts: list[Array]) -> list[Array]:
    """Weights for `entries`, chosen on each part of the rows in turn."""
    values, everyone = pool.values(entries), np.arange(len(entries))
    anchors = np.flatnonzero([pool.is_anchor(entry) for entry in entries])
    fields = [everyone, anchors] if 1 < len(anchors) < len(entries) else [everyone]
    selections = []
    for seed, rows in enumerate(parts):
        # On a small table one selection follows the noise, and several on half the rows do less.
        halves = np.array_split(np.random.default_rng(seed).permutation(rows), min(2, len(rows)))
        weights = np.zeros(len(entries))
        for field, chosen in product(fields, halves if pool.is_noisy else [rows]):
            weights[field] += greedy_weights(pool.sample.take(chosen), values[field][:, chosen])
        selections.append(weights / weights.sum())
    return selections


def _best_trial(pool: Pool, scorer: Scorer) -> Winner:
    best, *others = pool.ranked
    everyone = pool.entries

    def pick(seen: Array) -> Array:
        seen = seen[sample_rows(len(seen), max(500, MOST_SCORED_CELLS // (PARTS * len(everyone))))]
        judge = scorer.take(seen)
        losses = [scorer.metric.as_loss(judge.score(entry.predictions[seen])) for entry in everyone]
        return np.eye(1, len(everyone), int(np.argmin(np.nan_to_num(losses, nan=np.inf))))[0]

    honest = _out_of_sample(scorer, everyone, pick) if len(everyone) > 1 else best.calibrated()
    return Winner([(best, 1.0)], best.calibrated(), honest, others[0] if others else None)


def _out_of_sample(scorer: Scorer, entries: list[Entry], choose: Callable[[Array], Array]) -> Array:
    honest = np.zeros_like(entries[0].predictions)
    for seen, held in held_out_parts(scorer):
        weights = choose(seen)
        for index in np.flatnonzero(weights):
            honest[held] += entries[index].calibrated(held) * weights[index]
    return honest
