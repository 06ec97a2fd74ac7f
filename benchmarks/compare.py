"""Runs Sweepwright, AutoGluon and FLAML on a suite folder, one after another, and prints the table.

Finished runs are kept in the results file and not repeated.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from processes import measure
from suite import geometric_mean, read_suite

REFERENCE = ["autogluon/medium@60", "autogluon/best@60", "autogluon/best_v150@60"]
EVERYONE = [*REFERENCE, "flaml@60", "sweepwright@10", "sweepwright@60"]
# AutoGluon can run for many minutes on long text, whatever its limit.
OVERRUN = 4


def run(arguments, table, entry, split):
    system, budget = entry.rsplit("@", 1)
    python = sys.executable if system.startswith("sweepwright") else arguments.peer_python
    if python is None:
        sys.exit(f"{entry} needs --peer-python.")
    script = Path(__file__).with_name("contestant.py").resolve()
    command = [python, script, arguments.suite.resolve(), table.name, system, budget, split]
    with tempfile.TemporaryDirectory() as scratch:
        predicted = Path(scratch, "predicted")
        limit = OVERRUN * float(budget)
        outcome = measure(command, scratch, counts=lambda: not predicted.exists(), limit=limit)
    record = {"set": table.name, "system": entry, "split": split, "budget": float(budget)}
    if outcome.code:
        print(outcome.errors[-2000:], file=sys.stderr)
        return record | {"error": None}
    return record | json.loads(outcome.output.splitlines()[-1]) | {"peak_mb": outcome.peak_mb}


def print_table(records, systems):
    runs = pd.DataFrame(records)
    keys = ["set", "split"]
    peers = runs[runs.system.isin(REFERENCE)]
    reference = (peers if len(peers) else runs).groupby(keys).error.min().rename("reference")
    runs = runs[runs.system.isin(systems)].join(reference, on=keys)
    runs = runs.assign(ratio=runs.error / runs.reference, share=runs.seconds / runs.budget)
    print(runs.pivot_table("ratio", "set", "system").round(3).to_string(), end="\n\n")
    table = runs.groupby("system", sort=False).agg(
        ratio=("ratio", lambda ratios: geometric_mean(ratios.dropna())),
        median=("ratio", "median"),
        worst=("ratio", "max"),
        leads=("ratio", lambda ratios: int((ratios < 1).sum())),
        failed=("error", lambda errors: int(errors.isna().sum())),
        time_median=("share", "median"),
        time_worst=("share", "max"),
        one_row_ms=("one_row", lambda seconds: seconds.median() * 1000),
        peak_mb=("peak_mb", "max"),
    )
    if "onnx_one_row" in runs:
        by_system = runs.groupby("system")
        table["onnx_ms"] = by_system.onnx_one_row.median() * 1000
        table["onnx_error_ppm"] = by_system.onnx_difference.max() * 1e6
    print(table.round(3).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--peer-python", help="the Python of an environment that holds the peers")
    parser.add_argument("--systems", nargs="+", default=EVERYONE, help="NAME[/VARIANT]@SECONDS")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--splits", nargs="+", type=int, default=[0])
    parser.add_argument("--results", type=Path, default=Path("benchmark-results.jsonl"))
    arguments = parser.parse_args()
    arguments.results.touch()
    records = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    done = {(record["set"], record["system"], record["split"]) for record in records}
    tables = read_suite(arguments.suite, arguments.sets)
    for entry in arguments.systems:
        for split in arguments.splits:
            for table in tables:
                if (table.name, entry, split) not in done:
                    records.append(run(arguments, table, entry, split))
                    with arguments.results.open("a") as results:
                        print(json.dumps(records[-1]), file=results)
    names = {table.name for table in tables}
    chosen = [r for r in records if r["set"] in names and r["split"] in arguments.splits]
    print_table(chosen, arguments.systems)


if __name__ == "__main__":
    main()
