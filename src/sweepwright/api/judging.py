"""`evaluate`, `compare` and `drift`: whether a model is still right."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import InputError
from sweepwright.data.files import TableFile, digest_of
from sweepwright.data.labelled import fingerprint, read_labelled
from sweepwright.data.tables import Table
from sweepwright.tasks.shared.assessment import Assessment, metric_of
from sweepwright.tasks.shared.comparison import compare_assessments

type Source = str | Path | pd.DataFrame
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


def compare(
    a: Any,
    b: Any,
    data: Source,
    *,
    metric: str | None = None,
    reading: Reading | None = None,
    tell: Tell = warnings.warn,
) -> dict[str, Any]:
    """Scores two models on the same labelled rows, and tells whether one is really better.

    Parameters
    ----------
    a, b : loaded models of one target.
    data : a file or a frame that holds the target.
    metric : by default, the one that `a` was tuned for.
    reading : how the file is parsed.
    tell : is given each note, such as that a model was trained on these rows.

    Returns
    -------
    The scores `a` and `b`; their `difference`, `b` less `a`, with its paired 95% interval; and
    `better`, which is "a", "b", or None if the rows cannot tell.

    Examples
    --------
    >>> compare(load("runs/old"), load("runs/new"), last_month)["better"]
    """
    reading = reading or Reading()
    first, second = (
        _assessed(model, data, reading, partial(_tell_of, name, tell))[1]
        for name, model in (("a", a), ("b", b))
    )
    return compare_assessments(first, second, metric_of(a, metric))


def drift(model: Any, path: Path, reading: Reading) -> dict[str, Any]:
    """Compares a file's rows with the model's training data, chunk by chunk."""
    schema, monitor = model.schema, model.drift_monitor()
    file = TableFile(path, reading, schema.expected())
    for frame, doubt in file.chunks():
        if not doubt:
            frame = model.named(frame[~file.blank_rows(frame)], file.is_headerless)
            monitor.add(schema.encode(schema.select(frame), file.parse_options, lenient=True))
    if not monitor.rows:
        raise InputError(f"{path} has no rows of data. Add rows below the header.")
    return monitor.report()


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


def _tell_of(name: str, tell: Tell, note: str) -> None:
    tell(f"Model {name}: {note}")
