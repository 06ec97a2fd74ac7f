"""A model's answers for a file, chunk by chunk."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.clock import Timer
from sweepwright.core.errors import CellError, InputError
from sweepwright.data import tidy
from sweepwright.data.cells import find_column
from sweepwright.data.files import TableFile, chunk_rows
from sweepwright.data.schema import Cells, Rows, stray_notes
from sweepwright.data.tables import unique_names
from sweepwright.models.base import Answers, Model
from sweepwright.models.drift import in_one_line

EXPLAINED_ROWS = 100
PATIENT_SECONDS = 10


def predictions(
    model: Model,
    path: Path,
    reading: Reading,
    keep: list[str],
    interval: float | None,
    tell: Callable[[str], None],
    reasons: int = 0,
) -> Iterator[pd.DataFrame]:
    """Yields frames of predictions, with one answer for each row, whatever it looks like.

    Parameters
    ----------
    keep : the input columns to copy beside the answers.
    interval : the level of the prediction interval, if one is wanted.
    tell : is given each note on what was guessed, after the last frame.
    reasons : how many of each row's largest effects to give.
    """
    schema = model.schema
    file = TableFile(path, reading, schema.expected())
    done, novelty, strays = 0, np.zeros(len(schema.columns), dtype=int), Counter[str]()
    skipped, doubted, empty, unanswered = list[str](), list[str](), 0, Counter[str]()
    most_rows = chunk_rows(len(schema.inputs) + len(model.output_names()))
    most_rows, patience = EXPLAINED_ROWS if reasons else most_rows, Timer(PATIENT_SECONDS)
    monitor = model.drift_monitor() if model.tells_drift else None
    for chunk in file.chunks():
        if chunk.doubt == tidy.HEADER:
            skipped += chunk.described()
            continue
        if chunk.doubt:
            doubted += chunk.described()
        empty += int(file.blank_rows(chunk.rows).sum())
        size = 1 if chunk.doubt else most_rows
        for start in range(0, len(chunk.rows), size):
            frame = model.named(chunk.rows[start : start + size], file.is_headerless)
            try:
                cells = schema.select(frame)
                rows = schema.encode(cells, file.parse_options, bool(chunk.doubt))
                answers = model.answer(rows, interval)
            except CellError as error:
                if not chunk.doubt:
                    raise CellError(error.column, error.row + done, error.problem) from None
                # A model that refuses some rows may have no answer for a total.
                answers = {name: np.full(1, np.nan) for name in model.output_names()}
            if reasons:
                answers = _explained(model, rows, cells, answers, reasons)
            if not chunk.doubt:
                novelty += schema.novelty(rows)
                strays.update(rows.strays)
                unanswered.update(model.unanswered(rows, cells))
            if monitor and not chunk.doubt:
                monitor.add(rows)
            done += len(frame)
            if reasons and patience.expired:
                tell(f"Explained {done:,} rows so far.")
                patience = Timer(PATIENT_SECONDS)
            yield pd.DataFrame(_kept(frame, keep, answers) | answers)
    if not done:
        raise InputError(f"{path} has no rows of data. Add rows below the header.")
    notes = [finding.message for finding in file.findings]
    notes += model.unanswered_notes(unanswered, done)
    if (threshold := model.about.get("better_threshold")) and not reasons:
        notes.append(
            "At the usual threshold of 0.5, this model hardly ever predicts its rare class. "
            f"Add --threshold {threshold:g}, or --top N."
        )
    if skipped:
        notes.append(f"Not answered: {tidy.named_lines(skipped)}.")
    if doubted:
        notes.append(f"Answered like any row, although {tidy.named_lines(doubted)}.")
    if empty:
        notes.append(f"{empty:,} empty rows are answered too, so that the answers line up.")
    for note in [*notes, *stray_notes(strays), *model.novelty_notes(novelty, done)]:
        tell(note)
    if monitor and (report := monitor.report())["drifted"]:
        tell(in_one_line(report))


def whole_horizon(model: Any, interval: float | None, tell: Callable[[str], None]) -> pd.DataFrame:
    """A forecaster's horizon, with plain dates where no time has an hour."""
    frame = model.forecast(interval, tell)
    for name, column in frame.items():
        if column.dtype.kind == "M" and column.equals(column.dt.normalize()):
            frame[name] = column.astype("date32[pyarrow]")
    return frame


def _kept(frame: pd.DataFrame, keep: list[str], outputs: Iterable[str]) -> dict[str, pd.Series]:
    names = unique_names(frame.columns)[0] if keep else []
    found = [find_column(name, names, "--keep") for name in keep]
    if clash := set(outputs) & set(found):
        raise InputError(
            f"--keep names {clash.pop()!r}, which is an output too. Rename that column."
        )
    return {name: frame.iloc[:, names.index(name)].reset_index(drop=True) for name in found}


def with_top(chunks: Iterable[pd.DataFrame], model: Any, count: int) -> pd.DataFrame:
    """All rows with their `rank`, of which the `count` likeliest get the positive class."""
    frame, positive = pd.concat(chunks, ignore_index=True), model.target.positive
    if "rank" in frame:
        raise InputError("--keep names 'rank', which is an output too. Rename that column.")
    probabilities = frame[model.output_names()[1 + positive]]
    ranks = probabilities.rank(method="first", ascending=False).astype(int)
    chosen = np.where(ranks <= count, positive, 1 - positive)
    return frame.assign(prediction=model.classes_[chosen], rank=ranks)


def _explained(model: Any, rows: Rows, cells: Cells, answers: Answers, count: int) -> Answers:
    """The prediction and its reasons, then the probability that a classifier's reasons explain."""
    prediction, *probabilities = answers.values()
    explained = {"prediction": prediction} | model.reasons(rows, cells, count)
    if probabilities:
        explained["probability"] = np.array(probabilities)[
            model.explained_outputs(rows), np.arange(len(rows))
        ]
    return explained
