"""`evaluate`: how good a model is on labelled rows."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import InputError
from sweepwright.data.files import TableFile, digest_of
from sweepwright.data.labelled import fingerprint, read_labelled
from sweepwright.data.tables import Table
from sweepwright.tasks.shared.assessment import Assessment, metric_of

Source: TypeAlias = str | Path | pd.DataFrame
Tell = Callable[[str], None]


def evaluate(
    model: Any,
    data: Source,
    *,
    by: str | None = None,
    metric: str | None = None,
    threshold: float | None = None,
    reading: Reading | None = None,
    tell: Tell = warnings.warn,
) -> dict[str, Any]:
    """A model's scores on a labelled file or frame, beside what its sweep promised.

    Parameters
    ----------
    by : a column whose groups are compared.
    metric : the main one, by default the one that the model was tuned for.
    tell : is given each note on how the table was read.
    """
    if threshold is not None:
        model = model.with_threshold(threshold)
    table, assessment, is_training = _assessed(model, data, reading or Reading(), tell)
    results = assessment.results(metric) | {"is_training_data": is_training}
    results["promised"] = _promised(model, results, metric_of(model, metric).higher_is_better)
    if by is not None:
        from sweepwright.data.grouping import groups_of
        from sweepwright.tasks.shared.groups import compare_groups

        groups = groups_of(table, by, assessment.labelled.kept)
        results |= {"by": by} | compare_groups(assessment, metric_of(model, metric), groups)
    return results


def _assessed(
    model: Any, data: Source, reading: Reading, tell: Tell
) -> tuple[Table, Assessment, bool]:
    """The table, the model's outputs for it, and whether the model was trained on it."""
    if not hasattr(model, "target"):
        raise InputError("A clustering model has no target to be scored on. Use predict.")
    about = model.about
    if isinstance(data, pd.DataFrame):
        table, is_training = Table.of(data, reading), False
    else:
        table = TableFile(Path(data), reading, model.schema.expected()).read()
        is_training = digest_of(Path(data)) == about.get("data_digest")
    labelled = read_labelled(model.schema, model.target, about.get("weight"), table, tell)
    if about.get("fingerprint") and not is_training:
        is_training = fingerprint(labelled.rows, labelled.truth) == about["fingerprint"]
    if is_training:
        tell("These are the rows that the model was trained on, so its score here flatters it.")
    return table, Assessment(model, labelled, tell), is_training


def _promised(model: Any, results: dict[str, Any], higher_is_better: bool) -> dict[str, Any] | None:
    """The sweep's estimate. It is `kept` unless even the intervals' ends fall short of it."""
    estimate = model.about.get("estimate")
    if not estimate or model.about["metric"] != results["metric"] or results["score"] is None:
        return None
    if higher_is_better:
        return estimate | {"kept": results["high"] >= estimate["low"]}
    return estimate | {"kept": results["low"] <= estimate["high"]}
