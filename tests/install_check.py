"""Installs the project outside the checkout, and runs the three jobs from an empty folder.

With no argument it builds and installs a wheel. Arguments are what pip installs instead, such as a
git URL.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
JOBS = (
    "tune --data houses.csv --target price --trials 4 --out run",
    "export run --format onnx --out model.onnx",
    "export run --format java --out client",
    "export run --format docker --out image",
    "export run --format mlflow --out model",
    "tune own_function.yaml --trials 3 --out own",
    "tune sales_forecast.yaml --trials 2 --out sales",
    "predict sales --out forecast.csv",
)

with tempfile.TemporaryDirectory() as scratch:
    folder, work = Path(scratch), Path(scratch) / "work"
    venv.create(folder / "env", with_pip=True)
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip = [scripts / "python", "-m", "pip", "--quiet"]
    if not (sources := sys.argv[1:]):
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, PROJECT], check=True)
        sources = list(folder.glob("*.whl"))
    subprocess.run([*pip, "install", *sources], check=True)
    shutil.copytree(PROJECT / "pipelines", work)
    shutil.copy(work / "data" / "houses.csv", work)
    for command in JOBS:
        subprocess.run([scripts / "sweepwright", *command.split()], cwd=work, check=True)
    shutil.rmtree(work / "run")
    for model in ("model", "model.onnx"):
        subprocess.run(
            [scripts / "sweepwright", "evaluate", model, "houses.csv"], cwd=work, check=True
        )
    # The export carries its own code, so MLflow loads it where Sweepwright is not installed.
    subprocess.run([*pip, "uninstall", "--yes", "sweepwright"], check=True)
    script = (
        "import mlflow, pandas; "
        "print(mlflow.pyfunc.load_model('model').predict(pandas.read_csv('houses.csv')[:2]))"
    )
    subprocess.run([scripts / "python", "-c", script], cwd=work, check=True)
