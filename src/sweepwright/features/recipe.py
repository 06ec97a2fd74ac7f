"""The steps that a pipeline can fix or search, and the fitted chain of them."""

from collections.abc import Collection

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.space import Params
from sweepwright.core.storable import storable
from sweepwright.data.schema import GraphRows, Rows
from sweepwright.features.base import FITTED_ROWS, Encoder, Lesson, Step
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


@storable("preprocessor")
class Features:
    """Steps work in doubles, and the result is cast to float32 once, in Python and in ONNX."""

    encoders: list[Encoder]
    steps: list[Step]
    width: int

    def transform(self, rows: Rows) -> Array:
        return _narrowed(
            self.apply_steps(_side_by_side([e.transform(rows) for e in self.encoders]))
        )

    def apply_steps(self, x: Array) -> Array:
        for step in self.steps:
            x = step.transform(x)
        return x

    def to_onnx(self, rows: GraphRows) -> Tensor:
        x = rows.values.graph.side_by_side([encoder.to_onnx(rows) for encoder in self.encoders])
        for step in self.steps:
            x = step.to_onnx(x)
        return x.astype(np.float32)


def feature_steps(steps: Params, takes_missing: bool) -> Params:
    """The full recipe for the matrix. Two candidates with the same recipe share one matrix."""
    recipe = DEFAULT_STEPS | steps
    del recipe["target_transform"]
    needs_numbers = any(recipe[name] != "none" for name in ("scaling", "selection", "expansion"))
    if recipe["imputation"] == "none" and (needs_numbers or not takes_missing):
        recipe["imputation"] = "median"
    return recipe


def fit_features(recipe: Params, lesson: Lesson) -> tuple[Features, Array]:
    """Returns the fitted steps and the training matrix."""
    lesson = SCREENINGS[recipe["screening"]](lesson)
    encoded = [
        *encode_numbers(lesson, recipe["dates"]),
        *ENCODINGS[recipe["encoding"]](lesson, lesson.indices("categorical")),
        *encode_texts(lesson, recipe["text"]),
        *(made for engineer in ENGINEERED[recipe["engineered"]] for made in engineer(lesson)),
    ]

    def encode(rows: slice) -> Array:
        chosen = lesson.rows.take(rows)
        return _side_by_side(
            [e.transform(chosen) if own is None else own[rows] for e, own in encoded]
        ).astype(float, copy=False)

    # A large table's steps are fitted on an even sample, and applied in blocks.
    count = len(lesson.rows)
    x, steps = encode(slice(None, None, -(-count // FITTED_ROWS))), []
    for name, options in MATRIX_STEPS.items():
        for step in options[recipe[name]](x, lesson):
            steps.append(step)
            x = step.transform(x)
    features = Features([encoder for encoder, _ in encoded], steps, x.shape[1])
    if len(x) == count:
        return features, _narrowed(x)
    matrix = np.empty((count, features.width), np.float32)
    for rows in (slice(start, start + BLOCK_ROWS) for start in range(0, count, BLOCK_ROWS)):
        matrix[rows] = features.apply_steps(encode(rows))
    return features, matrix


def _side_by_side(blocks: list[Array]) -> Array:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)


def _narrowed(x: Array) -> Array:
    return x.astype(np.float32, order="C")
