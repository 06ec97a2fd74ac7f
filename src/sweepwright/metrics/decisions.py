"""What acting on a binary classifier's probabilities would find. Each row counts once."""

import math
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.metrics.builtin import METRICS
from sweepwright.metrics.scorer import Scorer

TOP_SHARES = (0.01, 0.05, 0.1, 0.2)


def decisions(is_positive: Array, probabilities: Array, threshold: float) -> dict[str, Any]:
    """The counts, precision and recall at `threshold`, and those of calling the `top` rows."""
    positives = int(is_positive.sum())

    def finds(chosen: Array) -> dict[str, Any]:
        found = int(chosen.sum())
        return {
            "found": found,
            "false_alarms": len(chosen) - found,
            "precision": found / len(chosen) if len(chosen) else None,
            "recall": found / positives if positives else None,
        }

    # Ties are shuffled, since a file may be sorted by its target.
    shuffled = np.random.default_rng(0).permutation(len(probabilities))
    order, top = shuffled[np.argsort(-probabilities[shuffled], kind="stable")], []
    for share in TOP_SHARES:
        rows = order[: math.ceil(share * len(order))]
        entry = {"share": share, "rows": len(rows)} | finds(is_positive[rows])
        lift = entry["precision"] * len(order) / positives if positives else None
        top.append(entry | {"lift": lift, "least_probability": float(probabilities[rows[-1]])})
    overall = {"threshold": threshold, "positives": positives}
    return overall | finds(is_positive[probabilities > threshold]) | {"top": top}


def balanced_threshold(is_positive: Array, probabilities: Array) -> float:
    """The threshold with the best F1 score, to two digits."""
    scorer = Scorer(METRICS["f1"], is_positive.astype(int))
    threshold = scorer.class_weights(np.column_stack([1 - probabilities, probabilities]))[0]
    return float(f"{threshold:.2g}")


def in_words(found: dict[str, Any], target: str, positive: str) -> str:
    """The result of `decisions` as a sentence."""
    return (
        f"It finds {found['found']:,} of the {found['positives']:,} rows whose {target} is "
        f"{positive!r}, with {found['false_alarms']:,} false alarms."
    )


def top_table(found: dict[str, Any]) -> list[list[str]]:
    """The `top` of `decisions` as a table for people, under a header."""
    table = [["Call the top", "Rows", "Found", "Precision", "Recall", "Against chance"]]
    for top in found["top"] if found["positives"] else []:
        shares = f"{top['precision']:.0%}", f"{top['recall']:.0%}", f"{top['lift']:.1f} ×"
        table.append([f"{top['share']:.0%}", f"{top['rows']:,}", f"{top['found']:,}", *shares])
    return table
