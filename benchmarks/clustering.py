"""Clustering beside its plain alternative, on a folder of public tables."""

import argparse
import tempfile
import warnings
from pathlib import Path

import generated
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import StandardScaler

import sweepwright

GROUPS = {"wheat_seeds": "variety", "wholesale_customers": "Channel", "penguins": "species"}


def tuned(frame, pipeline):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "t.csv", index=False)
        return sweepwright.tune(
            pipeline | {"tracking": {"enabled": False}},
            data=path,
            time=arguments.time,
            out=Path(folder) / "run",
        ).model


def plain_clusters(frame):
    numbers = pd.get_dummies(frame, dtype=float)
    x = StandardScaler().fit_transform(numbers.fillna(numbers.median()))
    return max(
        (KMeans(k, n_init=10, random_state=0).fit_predict(x) for k in range(2, 11)),
        key=lambda labels: silhouette_score(x, labels),
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--time", default="10s")
arguments = parser.parse_args()
warnings.simplefilter("ignore")
tables = {
    name: (frame := pd.read_csv(arguments.folder / f"{name}.csv"), frame.pop(column))
    for name, column in GROUPS.items()
}
for name, (frame, truth) in (tables | {"unequal scales": generated.blobs(1000)}).items():
    ours, plain = tuned(frame, {"task": "clustering"}).predict(frame), plain_clusters(frame)
    print(
        f"{name:24} ARI {adjusted_rand_score(truth, ours):.3f}, "
        f"k-means {adjusted_rand_score(truth, plain):.3f}",
        flush=True,
    )
