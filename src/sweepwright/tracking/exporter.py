"""Brings an MLflow store up to date with a run folder. Doing it twice adds nothing."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Run

from sweepwright.core.clock import Timer
from sweepwright.core.files import end_of
from sweepwright.core.trial import Trial
from sweepwright.store.leaderboard import run_leaderboard
from sweepwright.store.mlflow_model import MODEL_FILE
from sweepwright.store.run import RunFolder
from sweepwright.tracking import entries
from sweepwright.tracking.client import (
    PARENT_TAG,
    SWEEP_TAG,
    TRAINING_PAGES,
    TRIAL_TAG,
    connect,
    experiment_id,
    tagged_runs,
)
from sweepwright.tracking.entries import milliseconds
from sweepwright.tracking.persistence import persistent
from sweepwright.tracking.results import SweepResults, trial_scores, trial_settings

NAME_TAG, DESCRIPTION_TAG = "mlflow.runName", "mlflow.note.content"
# Which model is being uploaded, and how many of its files have arrived.
UPLOAD_TAG = "sweepwright.upload"
MOST_COEFFICIENTS = 20
MOST_OUTPUT_BYTES = 2**20


class Exporter:
    """Sends a run folder's trials and results to an MLflow store.

    Asks the store what it has already, so a broken exporter is mended by making a new one.

    `tell` takes news for the tracker. With no arguments it says that the store has answered.
    """

    def __init__(self, run: RunFolder, uri: str, tell: Callable[..., None]) -> None:
        self._run, self._state, self._tell = run, run.state(), tell
        self._client = persistent(connect(uri), tell)
        self._experiment = experiment_id(self._client, self._state["experiment"])
        self._offset = self._exported = self._added = 0
        self._seconds, self._quickest = 0.0, math.inf
        self._children: dict[int, str] = {}
        self._ended: set[int] = set()
        self._winners: dict[int, str] = {}
        parent = next(self._tagged(SWEEP_TAG, self._state["id"]), None) or self._create_parent()
        self._run_id: str = parent.info.run_id
        self._parent_tags: dict[str, str] = parent.data.tags
        for child in list(self._tagged(PARENT_TAG, self._run_id)):
            self._take_stock(child)
        self._describe_parent()
        tell(run_id=self._run_id, delivered=0, added=0, error=None)

    def send_trials(self) -> None:
        """Sends the trials that have finished since the last call."""
        for trial, offset in self._run.trials_from(self._offset):
            if trial.number not in self._ended:
                timer = Timer()
                self._send_trial(trial)
                self._note_added(timer.elapsed)
            self._offset, self._exported = offset, self._exported + 1
            self._tell(delivered=self._exported, added=self._added)

    def send_results(self) -> None:
        """Sends what the sweep ended with, and ends the parent."""
        client, run, summary = self._client, self._run, self._run.summary()
        leaderboard = json.dumps(run_leaderboard(run), indent=1)
        client.log_text(self._run_id, leaderboard, "leaderboard.json")
        if summary is None:
            client.set_terminated(self._run_id, "FAILED")
            return
        results = SweepResults.of(run, summary)
        self._mark_winner(results.winner)
        self._send_summary(results)
        client.log_dict(
            self._run_id, summary | {"mlflow_run_id": self._run_id}, run.summary_file.name
        )
        if run.has_table():
            self._send_model()
        if run.report_file.exists():
            self._upload(run.report_file)
        status = "FINISHED" if summary["status"] == "finished" else "KILLED"
        client.set_terminated(self._run_id, status, milliseconds(summary["ended_at"]))

    def _note_added(self, seconds: float) -> None:
        self._added += 1
        self._seconds, self._quickest = self._seconds + seconds, min(self._quickest, seconds)
        self._tell(mean_trial=self._seconds / self._added, quickest_trial=self._quickest)

    def _tagged(self, tag: str, value: str) -> Iterator[Run]:
        return tagged_runs(self._client, self._experiment, {tag: value})

    def _take_stock(self, child: Run) -> None:
        if TRIAL_TAG not in child.data.tags:
            return
        number = int(child.data.tags[TRIAL_TAG])
        if number in self._children:  # a request that timed out was carried out after all
            self._client.delete_run(child.info.run_id)
            return
        self._children[number] = child.info.run_id
        if child.info.status != "RUNNING":
            self._ended.add(number)
        if "winner" in child.data.tags:
            self._winners[number] = child.info.run_name

    def _create_parent(self) -> Run:
        tags = {SWEEP_TAG: self._state["id"], "task": self._state["task"]}
        if data := self._state["data"]:
            tags["data.digest"] = data["digest"]
        if origin := self._state.get("refit_of"):
            found = origin["sweep"] and next(self._tagged(SWEEP_TAG, origin["sweep"]), None)
            run_id = found.info.run_id if found else origin["mlflow_run_id"]
            tags |= {"refit_of.model": origin["model"]} | ({"refit_of": run_id} if run_id else {})
        started = milliseconds(self._state["started_at"])
        return self._client.create_run(
            self._experiment, started, tags, self._run.path.resolve().name
        )

    def _describe_parent(self) -> None:
        data, pipeline = self._state["data"], self._state["pipeline"]
        if data:
            params = dict(_flattened(pipeline)) | {"data.digest": data["digest"]}
            params |= {"data.query": data["query"]} if data.get("query") else {}
            source = json.dumps(
                {"uri": data.get("source") or pipeline["data"]["path"] or data["name"]}
            )
            name, digest = data["name"][: entries.LONGEST_KEY], data["digest"][:32]
            context = [InputTag("mlflow.data.context", "training")]
            dataset = DatasetInput(Dataset(name, digest, "local", source), context)
            self._client.log_inputs(self._run_id, [dataset])
        else:
            sections = ("task", "objective", "parameters", "search")
            params = dict(_flattened({name: pipeline[name] for name in sections}))
        self._client.log_batch(self._run_id, params=entries.params(params), synchronous=True)
        self._upload(self._run.pipeline_file)

    def _send_trial(self, trial: Trial) -> None:
        ended, algorithm = milliseconds(trial.ended_at), trial.candidate.algorithm
        if trial.number not in self._children:
            tags = {
                PARENT_TAG: self._run_id,
                TRIAL_TAG: str(trial.number),
                "state": trial.state,
                "algorithm": algorithm,
            }
            tags |= {"reason": trial.reason} if trial.reason else {}
            started = ended - milliseconds(trial.seconds)
            child = self._client.create_run(self._experiment, started, tags, _name(trial))
            self._children[trial.number] = child.info.run_id
        figures = trial_scores(trial, self._state["metric"]) | {"seconds": trial.seconds}
        if 0 < len(coefficients := trial.details.get("coefficients", {})) <= MOST_COEFFICIENTS:
            figures |= {f"coefficient.{name}": value for name, value in coefficients.items()}
            figures["intercept"] = trial.details["intercept"]
        metrics = entries.figures(figures, trial.ended_at)
        step_name = "fold_score" if self._state["data"] else "repeat_score"
        metrics += entries.curve(step_name, list(enumerate(trial.step_scores)), trial.ended_at)
        metrics += _curves(trial, "curves")
        run_id = self._children[trial.number]
        params = entries.params(trial_settings(trial))
        self._client.log_batch(run_id, metrics, params, synchronous=True)
        if not self._state["data"]:
            self._send_output(trial, run_id)
        self._client.set_terminated(
            run_id, "FAILED" if trial.state == "failed" else "FINISHED", ended
        )

    def _send_output(self, trial: Trial, run_id: str) -> None:
        """The end of what the user's code printed, with any traceback."""
        folder = self._run.trials_folder / str(trial.number)
        for path in sorted([*folder.glob("std*.log"), *folder.glob("seed-*/std*.log")]):
            if text := end_of(path, MOST_OUTPUT_BYTES):
                self._client.log_text(run_id, text, path.relative_to(folder).as_posix())

    def _mark_winner(self, winner: Trial) -> None:
        """In its name too, which is all that the UI's list of runs shows at first."""
        for number, name in self._winners.items():
            if number != winner.number:  # it won before the sweep was extended
                self._client.update_run(self._children[number], name=name.removeprefix("winner: "))
                self._client.delete_tag(self._children[number], "winner")
        tags = entries.tags({"winner": "true", NAME_TAG: f"winner: {_name(winner)}"})
        self._client.log_batch(self._children[winner.number], tags=tags, synchronous=True)

    def _send_summary(self, results: SweepResults) -> None:
        summary = results.summary
        counts = {f"trials_{state}": count for state, count in summary["trials"].items()}
        winner_id = self._children[results.winner.number]
        link = f"#/experiments/{self._experiment}/runs/{winner_id}{TRAINING_PAGES}"
        tags = results.tags()
        # A description that the user has written stays.
        if self._parent_tags.get(DESCRIPTION_TAG, "**Winner: ").startswith("**Winner: "):
            tags[DESCRIPTION_TAG] = results.description(link)
        for name in self._parent_tags.keys() - entries.texts(tags).keys():
            if name.startswith("best."):  # a setting of an earlier winner
                self._client.delete_tag(self._run_id, name)
        metrics = entries.figures(results.figures() | counts, summary["ended_at"])
        for name, share in list(summary.get("importances", {}).items())[:MOST_COEFFICIENTS]:
            metrics += entries.curve(
                f"importance/{entries.key(name)}", [(0, share)], summary["ended_at"]
            )
        # Metrics cannot be removed, so a later winner's curves need names of their own.
        metrics += _curves(results.winner, f"curves of trial {results.winner.number}")
        self._client.log_batch(self._run_id, metrics, tags=entries.tags(tags), synchronous=True)

    def _send_model(self) -> None:
        """Goes on from the first file that has not arrived."""
        folder = self._run.model_folder
        with (folder / MODEL_FILE).open("rb") as file:
            model = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        earlier_model, _, arrived = self._parent_tags.get(UPLOAD_TAG, "").partition(" ")
        start = int(arrived) if earlier_model == model else 0
        files = sorted(
            path
            for path in folder.rglob("*")
            if path.is_file() and "__pycache__" not in path.relative_to(folder).parts
        )
        for count, path in enumerate(files[start:], start + 1):
            self._upload(path, path.parent.relative_to(self._run.path).as_posix())
            self._client.set_tag(self._run_id, UPLOAD_TAG, f"{model} {count}", synchronous=True)

    def _upload(self, path: Path, folder: str | None = None) -> None:
        self._tell(uploading=path.stat().st_size)
        self._client.log_artifact(self._run_id, str(path), folder)
        self._tell(uploading=0)


def _name(trial: Trial) -> str:
    name = f"{trial.number} {trial.candidate.algorithm}"
    return f"{name} (pruned)" if trial.state == "pruned" else name


def _curves(trial: Trial, section: str) -> list[Metric]:
    """The UI draws a named section ahead of the charts of one bar."""
    metrics = []
    for name, points in trial.details.get("curves", {}).items():
        metrics += entries.curve(f"{section}/{entries.key(name)}", points, trial.ended_at)
    return metrics


def _flattened(tree: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for section, content in tree.items():
        items = content.items() if isinstance(content, dict) else [("", content)]
        for key, value in items:
            if section == "algorithms" or value not in (None, [], {}):
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                yield f"{section}.{key}".rstrip("."), text
