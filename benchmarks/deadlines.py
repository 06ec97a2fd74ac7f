"""Times whole commands from outside on hard inputs, with the memory of all their processes."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import generated
import lightgbm
import pandas as pd
from processes import measure
from pyarrow import Table, csv
from sklearn.metrics import roc_auc_score

import sweepwright

Y = ["--target", "y"]
EXACT_SVM = ["--set", "algorithms={linear: , svm: {C: [10, 100]}}"]
CASES = {
    "small": (lambda: generated.table(500), 10, Y),
    "medium": (lambda: generated.table(50_000, classes=0), 10, Y),
    "wide": (lambda: generated.table(2000, 2000), 20, Y),
    "classes": (lambda: generated.table(20_000, classes=100), 20, Y),
    "svm": (lambda: generated.table(50_000), 15, [*Y, "--algorithms", "svm"]),
    "exact_svm": (lambda: generated.table(50_000), 15, [*Y, *EXACT_SVM]),
    "million": (lambda: generated.table(1_050_000), 60, Y),
    "clustering": (lambda: generated.blobs(100_000)[0], 60, ["--task", "clustering"]),
    "forecasting": (lambda: generated.series(1000), 60, generated.FORECAST),
}


def against_a_tenth(frame, run):
    """The last 50,000 rows were kept from the sweep."""
    x = frame.drop(columns="y").apply(lambda c: c.astype("category") if c.dtype.kind == "O" else c)
    plain = lightgbm.LGBMClassifier(verbose=-1).fit(x[:100_000], frame.y[:100_000])
    held = slice(1_000_000, None)
    for name, scores in (
        ("ours", sweepwright.load(run).predict_proba(frame[held])),
        ("LightGBM on a tenth", plain.predict_proba(x[held])),
    ):
        print(f"  ROC AUC, {name}: {roc_auc_score(frame.y[held], scores[:, 1]):.4f}")


def inspect_against_pandas(folder, notation):
    size = pd.read_csv(folder / "t.csv").memory_usage(deep=True).sum() / 2**20
    plain = measure([sys.executable, "-c", "import pandas; pandas.read_csv('t.csv')"], folder, 0.02)
    ours = measure([*generated.COMMAND, "inspect", "t.csv", *Y], folder, 0.02)
    print(
        f"  inspect, {notation}: {ours.seconds:.1f} s, "
        f"{ours.seconds / plain.seconds:.2f} of read_csv's; "
        f"{ours.peak_mb:.0f} MB, {ours.peak_mb / size:.2f} of the table's"
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
for case in parser.parse_args().cases:
    make, budget, options = CASES[case]
    with tempfile.TemporaryDirectory() as scratch:
        folder, frame = Path(scratch), make()
        frame[:1_000_000].to_csv(folder / "t.csv", index=False)
        outcome = measure(
            [
                *generated.COMMAND,
                "tune",
                "--data",
                "t.csv",
                "--time",
                budget,
                "--out",
                "run",
                "--json",
                *options,
            ],
            folder,
        )
        print(
            f"{case:12} {outcome.seconds:.1f} s of {budget}, {outcome.peak_mb:.0f} MB, "
            f"exit {outcome.code}",
            flush=True,
        )
        if outcome.code:
            print(outcome.errors[-1500:])
            continue
        summary = json.loads(outcome.output)
        tracked = "sweepwright sync" not in outcome.errors
        print(
            f"  {summary['metric']} {summary['estimate']['value']:.4g} (baseline "
            f"{summary['baseline']:.4g}), {summary['trials']}, {summary['failures']}, "
            f"tracked in time: {tracked}"
        )
        if case == "million":
            against_a_tenth(frame, folder / "run")
            inspect_against_pandas(folder, "4 decimals")
            numbers = frame.select_dtypes("number").columns
            frame[numbers] += 1e-5 / 3
            csv.write_csv(Table.from_pandas(frame[:1_000_000]), folder / "t.csv")
            inspect_against_pandas(folder, "full precision")
