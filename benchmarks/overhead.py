"""What search and tracking add to 100 trials of 0.5 s, beside plain Optuna with MLflow's fluent
API."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import generated
import sleeper
from processes import measure

TRIALS, SECONDS, WORKERS = 100, 0.5, 2


def plain():
    import mlflow
    import optuna

    mlflow.set_tracking_uri("sqlite:///plain.db")
    with mlflow.start_run() as parent:

        def objective(trial):
            guess = trial.suggest_float("guess", -1, 1)
            with mlflow.start_run(parent_run_id=parent.info.run_id, nested=True):
                time.sleep(SECONDS)
                mlflow.log_params(trial.params)
                mlflow.log_metric("score", guess**2)
            return guess**2

        started = time.perf_counter()
        optuna.create_study().optimize(objective, n_trials=TRIALS, n_jobs=WORKERS)
        print(time.perf_counter() - started)


def main():
    os.environ |= {
        "PYTHONPATH": str(Path(__file__).parent.resolve()),
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }
    fitting = TRIALS * SECONDS / WORKERS
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        generated.table(200, 6, classes=0).to_csv(folder / "t.csv", index=False)
        (folder / "p.yaml").write_text(
            json.dumps(sleeper.pipeline(SECONDS / 2, trials=TRIALS, workers=WORKERS))
        )
        ours = measure(
            [
                *generated.COMMAND,
                "tune",
                "p.yaml",
                "--data",
                "t.csv",
                "--target",
                "y",
                "--out",
                "run",
            ],
            folder,
        )
        trials = [
            json.loads(line) for line in (folder / "run" / "trials.jsonl").read_text().splitlines()
        ]
        span = trials[-1]["sweep_seconds"] - trials[0]["sweep_seconds"] + SECONDS
        theirs = measure([sys.executable, Path(__file__).resolve(), "plain"], folder)
    print(f"Fitting alone: {fitting:.1f} s")
    for name, searching, whole in (
        ("Sweepwright", span, ours),
        ("Optuna and MLflow", float(theirs.output.split()[-1]), theirs),
    ):
        print(
            f"{name:18} first fit to last: {searching / fitting - 1:+.1%}   whole command: "
            f"{whole.seconds:.1f} s ({whole.seconds / fitting - 1:+.1%})"
        )


plain() if sys.argv[1:] else main()
