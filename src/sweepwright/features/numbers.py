"""Numbers as they are, and the parts of dates."""

import numpy as np

from sweepwright.features.base import Encoded, TrainingData
from sweepwright.models.encoders import DATE_PARTS, DateParts, Numbers


def encode_numbers(training: TrainingData, dates: str) -> list[Encoded]:
    """Encoders for numbers and dates. A date is split up if `dates` is "parts"."""
    encoders: list[Numbers | DateParts] = []
    if indices := training.indices("numeric"):
        encoders.append(Numbers(np.array(indices)))
    if indices := training.indices("datetime"):
        encoders.append(DateParts(np.array(indices), len(DATE_PARTS) if dates == "parts" else 1))
    return [(encoder, None) for encoder in encoders]
