"""The steps that a pipeline can fix or search, and the fitting of their chain."""

import math
from collections.abc import Collection

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array
from sweepwright.core.trial import Params
from sweepwright.features.base import Encoded, TrainingData
from sweepwright.features.codes import find_codes, with_codes
from sweepwright.features.dates import DATES, periods_of
from sweepwright.features.encoding import ENCODINGS
from sweepwright.features.engineered import ENGINEERED
from sweepwright.features.expansion import EXPANSIONS
from sweepwright.features.imputation import IMPUTATIONS
from sweepwright.features.scaling import SCALINGS
from sweepwright.features.screening import SCREENINGS
from sweepwright.features.selection import SELECTIONS
from sweepwright.features.target import TARGET_TRANSFORMS
from sweepwright.features.text import TERMS, encode_texts
from sweepwright.models.encoders import Encoder, Numbers
from sweepwright.models.preprocessor import Preprocessor, as_float32, side_by_side

BLOCK_ROWS = 2000
MATRIX_STEPS = {
    "imputation": IMPUTATIONS,
    "scaling": SCALINGS,
    "selection": SELECTIONS,
    "expansion": EXPANSIONS,
}
# These leave the matrix as it is.
TARGET_STEPS = {
    "recency": ("none", "weighted"),
    "trend": ("none", "damped"),
    "target_transform": TARGET_TRANSFORMS,
}
STEPS: dict[str, Collection[str]] = {
    "screening": SCREENINGS,
    "numbers": ("plain", "codes"),
    "encoding": ENCODINGS,
    "dates": DATES,
    "text": TERMS,
    "engineered": ENGINEERED,
    **MATRIX_STEPS,
    **TARGET_STEPS,
}
DEFAULT_STEPS = {name: next(iter(options)) for name, options in STEPS.items()}


def feature_steps(stated: Params, takes_missing: bool) -> Params:
    """An option for every step. Two candidates with the same options share one matrix."""
    options = {k: v for k, v in (DEFAULT_STEPS | stated).items() if k not in TARGET_STEPS}
    needs_numbers = any(options[name] != "none" for name in ("scaling", "selection", "expansion"))
    if options["imputation"] == "none" and (needs_numbers or not takes_missing):
        options["imputation"] = "median"
    return options


def fit_preprocessor(
    options: Params, training: TrainingData, texts: list[Encoded] | None = None
) -> tuple[Preprocessor, Array]:
    """Fits the steps that `options` names. Returns them, and the training matrix.

    `texts` is what `encode_texts` gives, if that is known already.
    """
    training = SCREENINGS[options["screening"]](training)
    codes = find_codes(training) if options["numbers"] == "codes" else None
    if codes:
        training = with_codes(training, codes)
    texts = encode_texts(training, options["text"]) if texts is None else texts
    encoded = _fit_encoders(options, training, texts)

    # A large table's steps are fitted on an even sample, and applied in blocks.
    count = len(training.rows)
    stride = math.ceil(count / PREPROCESSING.fitted_rows)
    x = _encode(encoded, training, slice(None, None, stride))
    steps = []
    for name, fitters in MATRIX_STEPS.items():
        fit_steps = fitters[options[name]]
        for step in fit_steps(x, training):
            steps.append(step)
            x = step.transform(x)
    preprocessor = Preprocessor([encoder for encoder, _ in encoded], steps, x.shape[1], codes=codes)
    if len(x) == count:
        return preprocessor, as_float32(x)

    matrix = np.empty((count, preprocessor.width), np.float32)
    for start in range(0, count, BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        matrix[rows] = preprocessor.apply_steps(_encode(encoded, training, rows))
    return preprocessor, matrix


def _fit_encoders(options: Params, training: TrainingData, texts: list[Encoded]) -> list[Encoded]:
    encoders: list[Encoder] = []
    if options["dates"] == "periods" and training.time in training.indices("numeric"):
        # A time such as a week's number must not run on in any form.
        encoders.append(periods_of(training, [training.time]))
        training = training.without(training.time)
    if indices := training.indices("numeric"):
        encoders.insert(0, Numbers(np.array(indices)))
    if indices := training.indices("datetime"):
        encoders += DATES[options["dates"]](training, indices)
    encoded: list[Encoded] = [(encoder, None) for encoder in encoders]
    encoded += ENCODINGS[options["encoding"]](training, training.indices("categorical"))
    encoded += texts
    for engineer in ENGINEERED[options["engineered"]]:
        encoded += engineer(training)
    return encoded


def _encode(encoded: list[Encoded], training: TrainingData, rows: slice) -> Array:
    """These training rows as doubles, with an encoder's cross-fitted columns where it has them."""
    chosen = training.rows.take(rows)
    blocks = [
        encoder.transform(chosen) if cross_fitted is None else cross_fitted[rows]
        for encoder, cross_fitted in encoded
    ]
    return side_by_side(blocks).astype(float, copy=False)
