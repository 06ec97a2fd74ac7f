"""Whether the reported estimate can be trusted: on pure noise, or in the results of compare.py."""

import argparse

import numpy as np
import pandas as pd
from compare import REFERENCE
from suite import geometric_mean

from sweepwright import AutoClassifier

NOISE = {
    "100 rows, 2,000 columns": lambda generator: pd.DataFrame(generator.normal(size=(100, 2000))),
    "1,000 rows, a 500-level column": lambda generator: pd.DataFrame(
        generator.normal(size=(1000, 5))
    ).assign(level=[f"L{n}" for n in generator.integers(500, size=1000)]),
}


def on_noise(seconds):
    for name, make in NOISE.items():
        summaries = []
        for seed in range(10):
            generator = np.random.default_rng(seed)
            x = make(generator)
            summaries.append(
                AutoClassifier(time_budget=seconds, random_state=seed)
                .fit(x, generator.integers(2, size=len(x)))
                .summary_
            )
        estimate, best = np.mean(
            [(s["estimate"]["value"], s["winner"]["score"]) for s in summaries], axis=0
        )
        print(
            f"{name}: estimate {estimate:.3f}, validation score {best:.3f}, "
            f"said to beat the baseline {sum(s['beats_baseline'] for s in summaries)} of 10"
        )


def in_results(path):
    runs = pd.read_json(path, lines=True).dropna(subset="error")
    for system, own in runs.groupby("system"):
        if system in REFERENCE or "/" not in system:
            line = f"{system:24} claimed / test error {geometric_mean(own.claimed / own.error):.3f}"
            if system.startswith("sweepwright"):
                low, high = np.array(own.interval.tolist()).T
                # The test third's own sampling error widens the interval, in quadrature.
                covered = np.abs(own.error - own.claimed) <= np.hypot(
                    (high - low) / 2, 1.96 * own.test_noise
                )
                line += f", interval covers {covered.sum()} of {len(own)}"
                line += (
                    ", 90% bounds cover "
                    f"{own.groupby('set').coverage.mean().dropna().round(3).to_dict()}"
                )
            print(line)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("results", nargs="?", help="a results file; without one, it runs on noise")
parser.add_argument("--seconds", type=float, default=4)
arguments = parser.parse_args()
in_results(arguments.results) if arguments.results else on_noise(arguments.seconds)
