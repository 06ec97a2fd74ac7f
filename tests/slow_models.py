"""Estimators whose fits last for as long as a test wants."""

import os
import time
from pathlib import Path

from own_models import Shrunk
from sklearn.dummy import DummyRegressor


class Gated(DummyRegressor):
    """Waits for the file `gate`, and meanwhile leaves its process id in `gate`.waiting."""

    def __init__(self, gate=None):
        super().__init__()
        self.gate = gate

    def fit(self, X, y):
        if self.gate:
            Path(f"{self.gate}.part").write_text(str(os.getpid()))
            Path(f"{self.gate}.part").replace(f"{self.gate}.waiting")
            while not Path(self.gate).exists():
                time.sleep(0.05)
        return super().fit(X, y)


class Starved(DummyRegressor):
    """Has a processor for a fifth of its 1.5 s, as it would among four others."""

    def fit(self, X, y):
        for _ in range(15):
            until = time.monotonic() + 0.02
            while time.monotonic() < until:
                pass
            time.sleep(0.08)
        return super().fit(X, y)


class Held(Shrunk):
    """While the file `hold` exists, a worker makes ten fits and no more."""

    fits = 0

    def fit(self, X, y):
        Held.fits += 1
        while Held.fits > 10 and Path("hold").exists():
            time.sleep(0.05)
        return super().fit(X, y)
