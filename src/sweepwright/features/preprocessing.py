"""The steps that a pipeline can fix or search, and the fitting of their chain."""

from collections.abc import Collection

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array
from sweepwright.core.trial import Params
from sweepwright.features.base import TrainingData
from sweepwright.features.encoding import ENCODINGS
from sweepwright.features.engineered import ENGINEERED
from sweepwright.features.expansion import EXPANSIONS
from sweepwright.features.imputation import IMPUTATIONS
from sweepwright.features.numbers import encode_numbers
from sweepwright.features.scaling import SCALINGS
from sweepwright.features.screening import SCREENINGS
from sweepwright.features.selection import SELECTIONS
from sweepwright.features.target import TARGET_TRANSFORMS
from sweepwright.features.text import encode_texts
from sweepwright.models.preprocessor import Preprocessor, as_float32, side_by_side

BLOCK_ROWS = 2000
MATRIX_STEPS = {
    "imputation": IMPUTATIONS,
    "scaling": SCALINGS,
    "selection": SELECTIONS,
    "expansion": EXPANSIONS,
}
STEPS: dict[str, Collection[str]] = {
    "screening": SCREENINGS,
    "encoding": ENCODINGS,
    "dates": ("parts", "number"),
    "text": ("ngrams", "words"),
    "engineered": ENGINEERED,
    **MATRIX_STEPS,
    "target_transform": TARGET_TRANSFORMS,
}
DEFAULT_STEPS = {name: next(iter(options)) for name, options in STEPS.items()}


def feature_steps(stated: Params, takes_missing: bool) -> Params:
    """An option for every step. Two candidates with the same options share one matrix."""
    options = DEFAULT_STEPS | stated
    del options["target_transform"]
    needs_numbers = any(options[name] != "none" for name in ("scaling", "selection", "expansion"))
    if options["imputation"] == "none" and (needs_numbers or not takes_missing):
        options["imputation"] = "median"
    return options


def fit_preprocessor(options: Params, training: TrainingData) -> tuple[Preprocessor, Array]:
    """Returns the fitted steps and the training matrix."""
    training = SCREENINGS[options["screening"]](training)
    encoded = [
        *encode_numbers(training, options["dates"]),
        *ENCODINGS[options["encoding"]](training, training.indices("categorical")),
        *encode_texts(training, options["text"]),
        *(made for engineer in ENGINEERED[options["engineered"]] for made in engineer(training)),
    ]

    def encode(rows: slice) -> Array:
        chosen = training.rows.take(rows)
        return side_by_side(
            [e.transform(chosen) if own is None else own[rows] for e, own in encoded]
        ).astype(float, copy=False)

    # A large table's steps are fitted on an even sample, and applied in blocks.
    count = len(training.rows)
    x, steps = encode(slice(None, None, -(-count // PREPROCESSING.fitted_rows))), []
    for name, fitters in MATRIX_STEPS.items():
        for step in fitters[options[name]](x, training):
            steps.append(step)
            x = step.transform(x)
    preprocessor = Preprocessor([encoder for encoder, _ in encoded], steps, x.shape[1])
    if len(x) == count:
        return preprocessor, as_float32(x)
    matrix = np.empty((count, preprocessor.width), np.float32)
    for rows in (slice(start, start + BLOCK_ROWS) for start in range(0, count, BLOCK_ROWS)):
        matrix[rows] = preprocessor.apply_steps(encode(rows))
    return preprocessor, matrix
