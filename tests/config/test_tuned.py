"""The tuned constants are saved with a run, and open to an ablation."""

import json
from pathlib import Path

from support import HOUSES, command_json

from sweepwright.config.tuned.search import PACING


def test_the_environment_changes_a_constant_and_the_run_says_so(monkeypatch):
    monkeypatch.setenv("SWEEPWRIGHT_TUNED", '{"folding": {"usual": 3}}')
    options = "--target price --trials 1 --workers 1 --set tracking.enabled=false --out run"
    assert command_json("tune", "--data", HOUSES, *options.split())["validation"] == "3 folds"
    saved = json.loads(Path("run/run.json").read_text())["tuned"]
    assert (saved["folding"]["usual"], saved["pacing"]["job_share"]) == (3, PACING.job_share)
