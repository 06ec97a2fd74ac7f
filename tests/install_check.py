"""Installs the project outside the checkout, and runs the main job from an empty folder.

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
JOB = (
    "tune --data houses.csv --target price --trials 4 --out run",
    "export run --format onnx --out model.onnx",
    "export run --format java --out client",
    "export run --format mlflow --out model",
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
    work.mkdir()
    shutil.copy(PROJECT / "pipelines" / "data" / "houses.csv", work)
    for command in JOB:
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
