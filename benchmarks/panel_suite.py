"""A suite of panels: long tables of `series`, `time` and `value`, and the scores of a forecast."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Panel:
    name: str
    path: Path
    horizon: int
    season: int
    known: list

    def split(self):
        """The last `horizon` points of each series are the test."""
        frame = pd.read_csv(self.path, parse_dates=["time"], dtype={"series": str})
        frame = frame.sort_values(["series", "time"], ignore_index=True)
        is_test = frame.groupby("series").cumcount(ascending=False) < self.horizon
        return frame[~is_test], frame[is_test]

    def mase(self, past, future, predicted):
        """Series whose training values never differ from a season before are left out."""
        naive = past.groupby("series").value.diff(self.season).abs().groupby(past.series).mean()
        errors = (future.value - np.asarray(predicted)).abs().groupby(future.series).mean()
        return float((errors / naive)[naive > 0].mean())


def read_panels(folder, names=None):
    entries = json.loads((Path(folder) / "suite.json").read_text(encoding="utf-8"))
    return [
        Panel(e["name"], Path(folder) / e["file"], e["horizon"], e["season"], e["known"])
        for e in entries
        if not names or e["name"] in names
    ]
