"""For rows that follow a time: the target's trend, and weights that favour recent rows."""

import numpy as np

from sweepwright.config.tuned.training import DRIFT, PREPROCESSING
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.features.base import TrainingData
from sweepwright.features.preprocessing import feature_steps, fit_preprocessor
from sweepwright.features.scaling import standardise
from sweepwright.features.target import is_skewed
from sweepwright.models.date_encoders import DAY, DatePeriods
from sweepwright.models.trend import Trend

LEAST_ROWS = 12
TREND_STEPS = {"screening": "useful", "numbers": "codes", "encoding": "mixed", "dates": "periods"}


def recency_weights(times: Array) -> Array:
    """A weight for each row that falls with its age, with a mean of 1."""
    end, span = _end_and_span(times)
    ages = np.nan_to_num((end - times) / span).clip(0, 1)
    weights = 0.5 ** (ages / DRIFT.half_life)
    return weights / weights.mean()


def fit_trend(training: TrainingData) -> Trend | None:
    """The part of the trend that both halves of the span show, with the other columns held still.

    A level that wanders, or a season, mostly goes different ways in the halves, and gets none.
    """
    assert training.time is not None and training.y is not None
    dated = np.flatnonzero(~np.isnan(training.rows.values[:, training.time]))
    if len(dated) < LEAST_ROWS:
        return None
    chosen = dated[sample_rows(len(dated), PREPROCESSING.statistic_rows)]
    rows, y = training.rows.take(chosen), training.y[chosen]
    shift = 0.1 * float(y.mean()) if is_skewed(training.y) else None
    y = y if shift is None else np.log(y + shift)
    times = rows.values[:, training.time]
    end, span = _end_and_span(times)
    places = ((times - end) / span).clip(-1, 0)[:, None]

    others = _other_columns(TrainingData(training.schema, rows, y, time=training.time))
    halves = np.hstack([places.clip(-1, -0.5), places.clip(-0.5, 0)])
    rises = np.r_[_slopes(places, others, y), _slopes(halves, others, y)]
    if not ((rises > 0).all() or (rises < 0).all()):
        return None
    rise = rises[np.abs(rises).argmin()]
    if training.schema.columns[training.time].kind == "datetime" and span < 365 * DAY:
        rise *= rise / rises[np.abs(rises).argmax()]  # it may be a season, unless it is straight
    return Trend(training.time, end, span, float(rise), DRIFT.reach, shift)


def _end_and_span(times: Array) -> tuple[float, float]:
    """Without a few stray times, which would stretch the span."""
    known = times[~np.isnan(times)]
    start, end = np.quantile(known, [0.001, 0.999], method="nearest") if len(known) else (0, 0)
    return float(end), float(end - start) or 1.0


def _other_columns(training: TrainingData) -> Array:
    """The matrix without the periods, which would take the trend for themselves."""
    preprocessor, x = fit_preprocessor(feature_steps(TREND_STEPS, False), training, texts=[])
    first = training.rows.take(slice(1))
    first = preprocessor.codes.transform(first) if preprocessor.codes else first
    encoders = preprocessor.encoders
    widths = [encoder.transform(first).shape[1] for encoder in encoders]
    is_period = np.repeat([isinstance(encoder, DatePeriods) for encoder in encoders], widths)
    x = np.delete(x, np.flatnonzero(is_period), axis=1).astype(float)
    return standardise(x).transform(x)


def _slopes(places: Array, others: Array, y: Array) -> Array:
    from sklearn.linear_model import Ridge

    # Stretched, so that the ridge holds back only the other columns.
    model = Ridge(alpha=1.0).fit(np.hstack([places * 1e3, others]), y)
    return model.coef_[: places.shape[1]] * 1e3
