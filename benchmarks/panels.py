"""Runs Sweepwright and three forecasting peers on a suite of panels, and prints the table.

Finished runs are kept in the results file and not repeated.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from panel_suite import read_panels
from processes import measure
from suite import geometric_mean

PEERS = ["chronos@inf", "statsforecast@inf", "autogluon/fast_training@60"]


def run(arguments, panel, entry):
    system, budget = entry.rsplit("@", 1)
    python = sys.executable if system.startswith("sweepwright") else arguments.peer_python
    if python is None:
        sys.exit(f"{entry} needs --peer-python.")
    script = Path(__file__).with_name("forecaster.py").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        command = [python, script, arguments.suite.resolve(), panel.name, system, budget]
        outcome = measure(command, scratch)
    record = {"set": panel.name, "system": entry}
    if outcome.code:
        print(outcome.errors[-2000:], file=sys.stderr)
        return record | {"mase": None}
    return record | json.loads(outcome.output.splitlines()[-1]) | {"peak_mb": outcome.peak_mb}


def print_table(runs):
    errors = runs.pivot_table("mase", "set", "system")
    print(errors.round(3).to_string(), end="\n\n")
    ratios = errors.div(errors.filter(PEERS).min(axis=1), axis=0)
    ratios.loc["geometric mean"] = ratios.apply(lambda column: geometric_mean(column.dropna()))
    print(ratios.round(3).to_string(), end="\n\n")
    ours = runs[runs.system.str.startswith("sweepwright")].set_index(["system", "set"])
    shown = ours.filter(["metric", "total", "coverage", "coverage_if", "seconds", "peak_mb"])
    print(shown.round(3).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--peer-python", help="the Python of an environment that holds the peers")
    everyone = [*PEERS, "sweepwright@60"]
    parser.add_argument("--systems", nargs="+", default=everyone, help="NAME[/VARIANT]@SECONDS")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--results", type=Path, default=Path("panel-results.jsonl"))
    arguments = parser.parse_args()
    arguments.results.touch()
    records = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    done = {(record["set"], record["system"]) for record in records}
    for entry in arguments.systems:
        for panel in read_panels(arguments.suite, arguments.sets):
            if (panel.name, entry) not in done:
                records.append(run(arguments, panel, entry))
                with arguments.results.open("a") as results:
                    print(json.dumps(records[-1]), file=results)
    print_table(pd.DataFrame(records))


if __name__ == "__main__":
    main()
