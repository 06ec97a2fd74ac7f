"""Turns scikit-learn's `random_state` into a seed."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def seed_of(random_state: Any) -> int:
    """A sweep's seed, from any `random_state` of scikit-learn's."""
    if isinstance(random_state, int | np.integer):
        return int(random_state) % 2**31
    return int(check_random_state(random_state).randint(2**31))
