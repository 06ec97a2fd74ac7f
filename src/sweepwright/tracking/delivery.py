"""Brings an MLflow store up to date with a run folder. Doing it twice adds nothing."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from sweepwright.core.results import Trial
from sweepwright.store.leaderboard import run_leaderboard
from sweepwright.store.run import RunFolder
from sweepwright.tracking.client import connect, experiment_id

SWEEP_TAG, TRIAL_TAG, PARENT_TAG = "sweepwright.sweep", "sweepwright.trial", "mlflow.parentRunId"
LONGEST_KEY, LONGEST_VALUE = 240, 5000
MOST_FINDINGS = 20


class Delivery:
    """Asks the store what it has already, so a broken delivery is mended by making a new one."""

    def __init__(self, run: RunFolder, uri: str) -> None:
        self._run, self._state, self._client = run, run.state(), connect(uri)
        self._experiment = experiment_id(self._client, self._state["experiment"])
        self._offset = 0
        self._children: dict[int, Any] = {}
        self.delivered = self.added = 0
        parents = list(self._search(SWEEP_TAG, self._state["id"]))
        self.run_id: str = (parents[0] if parents else self._create_parent()).info.run_id
        for child in self._search(PARENT_TAG, self.run_id) if parents else []:
            # A request that timed out may still have been carried out.
            if (
                self._children.setdefault(int(child.data.tags.get(TRIAL_TAG, -1)), child.info)
                is not child.info
                and TRIAL_TAG in child.data.tags
            ):
                self._client.delete_run(child.info.run_id)
        self._describe_parent()

    def send_trials(self, on_progress: Callable[[], None] = lambda: None) -> None:
        for trial, offset in self._run.trials_from(self._offset):
            known = self._children.pop(trial.number, None)
            if known is None or known.status == "RUNNING":
                self._send_trial(trial, known and known.run_id)
                self.added += 1
            self._offset, self.delivered = offset, self.delivered + 1
            on_progress()

    def send_results(self) -> None:
        client, run, summary = self._client, self._run, self._run.summary()
        client.log_text(self.run_id, json.dumps(run_leaderboard(run), indent=1), "leaderboard.json")
        if summary is None:
            client.set_terminated(self.run_id, "FAILED")
            return
        figures = {summary["metric"]: summary["estimate"]["value"], "baseline": summary["baseline"]}
        figures |= {f"estimate_{end}": summary["estimate"][end] for end in ("low", "high")}
        figures |= {f"trials_{state}": count for state, count in summary["trials"].items()}
        figures |= {
            f"{name}_score": summary[name]["score"]
            for name in ("holdout", "test")
            if name in summary
        }
        tags = {
            f"finding.{place}.{f['kind']}": f["message"]
            for place, f in enumerate(summary["findings"][:MOST_FINDINGS], 1)
        }
        tags["winner"] = summary["winner"]["algorithm"]
        moment = _milliseconds(summary["ended_at"])
        self._log(
            self.run_id, [(name, value, 0) for name, value in figures.items()], {}, tags, moment
        )
        client.log_dict(
            self.run_id, summary | {"mlflow_run_id": self.run_id}, run.summary_file.name
        )
        if run.report_file.exists():
            client.log_artifact(self.run_id, str(run.report_file))
        client.log_artifacts(self.run_id, str(run.model_folder), "model")
        client.set_terminated(
            self.run_id, "FINISHED" if summary["status"] == "finished" else "KILLED", moment
        )

    def _search(self, tag: str, value: str) -> Iterator[Any]:
        if not re.fullmatch(r"[\w-]+", value):
            raise ValueError(f"{value!r} is not a run's id")
        token = None
        while True:
            page = self._client.search_runs(
                [self._experiment],
                f"tags.`{tag}` = '{value}'",
                max_results=200,
                order_by=["attributes.start_time ASC"],
                page_token=token,
            )
            yield from page
            if not (token := page.token):
                return

    def _create_parent(self) -> Any:
        tags = {
            SWEEP_TAG: self._state["id"],
            "data.digest": self._state["data"]["digest"],
            "task": self._state["task"],
        }
        return self._client.create_run(
            self._experiment,
            _milliseconds(self._state["started_at"]),
            tags,
            self._run.path.resolve().name,
        )

    def _describe_parent(self) -> None:
        data, pipeline = self._state["data"], self._state["pipeline"]
        self._log(
            self.run_id, [], dict(_flattened(pipeline)) | {"data.digest": data["digest"]}, {}, 0
        )
        source = json.dumps({"uri": pipeline["data"]["path"]})
        dataset = Dataset(data["name"][:LONGEST_KEY], data["digest"][:32], "local", source)
        self._client.log_inputs(
            self.run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])]
        )
        self._client.log_artifact(self.run_id, str(self._run.pipeline_file))

    def _send_trial(self, trial: Trial, run_id: str | None) -> None:
        ended, algorithm = _milliseconds(trial.ended_at), trial.candidate.algorithm
        if run_id is None:
            tags = {
                PARENT_TAG: self.run_id,
                TRIAL_TAG: str(trial.number),
                "state": trial.state,
                "algorithm": algorithm,
            }
            tags |= {"reason": trial.reason} if trial.reason else {}
            started = ended - _milliseconds(trial.seconds)
            run_id = self._client.create_run(
                self._experiment, started, tags, f"{trial.number} {algorithm}"
            ).info.run_id
        points: list[tuple[str, Any, int]] = [
            ("score", trial.score, 0),
            ("seconds", trial.seconds, 0),
        ]
        points += (
            [(self._state["metric"], trial.score, 0)]
            if self._state["metric"] != "score" and trial.state == "complete"
            else []
        )
        points += [("fold_score", score, fold) for fold, score in enumerate(trial.fold_scores)]
        points += [
            (name, loss, step)
            for name, curve in trial.details.get("curves", {}).items()
            for step, loss in curve
        ]
        if 0 < len(coefficients := trial.details.get("coefficients", {})) <= 20:
            points += [(f"coefficient.{name}", value, 0) for name, value in coefficients.items()]
            points += [("intercept", trial.details["intercept"], 0)]
        self._log(run_id, points, {"algorithm": algorithm} | trial.candidate.settings, {}, ended)
        self._client.set_terminated(
            run_id, "FAILED" if trial.state == "failed" else "FINISHED", ended
        )

    def _log(
        self,
        run_id: str,
        points: list[tuple[str, Any, int]],
        params: dict[str, Any],
        tags: dict[str, str],
        moment: int,
    ) -> None:
        """The client splits a batch by MLflow's limits on counts. Those on length are kept here."""
        keys = {name: _key(name) for name in {name for name, _, _ in points}}
        metrics = [
            Metric(keys[name], value, moment, step)
            for name, value, step in points
            if value is not None and math.isfinite(value)
        ]
        shortened = {_key(name): str(value)[:LONGEST_VALUE] for name, value in params.items()}
        self._client.log_batch(
            run_id,
            metrics,
            [Param(*pair) for pair in shortened.items()],
            [RunTag(_key(name), text[:LONGEST_VALUE]) for name, text in tags.items()],
            synchronous=True,
        )


def _key(name: str) -> str:
    return re.sub(r"[^\w. -]|\.{2,}|^\.", "_", name)[:LONGEST_KEY]


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _flattened(tree: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for section, content in tree.items():
        for key, value in content.items() if isinstance(content, dict) else [("", content)]:
            if section == "algorithms" or value not in (None, [], {}):
                yield (
                    f"{section}.{key}".rstrip("."),
                    value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
                )
