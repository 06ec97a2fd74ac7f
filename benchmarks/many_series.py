"""Times a forecast of many made-up weekly series from outside: `tune`, `predict`, `--history`."""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path

import generated
from processes import measure

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--series", type=int, default=30_000)
parser.add_argument("--known", action="store_true", help="use the promotions too")
arguments = parser.parse_args()
section = {"time": "week", "series": ["store", "item"], "horizon": 13}
section["known"] = ["deal"] * arguments.known
setting = shlex.quote(f"forecast={json.dumps(section)}")
COMMANDS = {
    "tune": f"tune --data past.csv --target y --time 60s --out run --json --set {setting}",
    "predict": "predict run --out now.csv",
    "--history": "predict run --history newer.csv --out next.csv",
}
with tempfile.TemporaryDirectory() as folder:
    table = generated.weekly_sales(arguments.series, 157)
    table.to_csv(Path(folder, "newer.csv"), index=False)
    table[table.week < table.week.max()].to_csv(Path(folder, "past.csv"), index=False)
    for name, words in COMMANDS.items():
        outcome = measure([sys.executable, "-m", "sweepwright", *shlex.split(words)], folder)
        if outcome.code:
            sys.exit(outcome.errors)
        print(f"{name:10} {outcome.seconds:5.1f} s {outcome.peak_mb / 1024:4.1f} GB", flush=True)
        if name == "tune":
            summary = json.loads(outcome.output)
            print({key: summary[key] for key in ("trials", "members", "estimate", "baseline")})
