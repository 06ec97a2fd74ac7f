"""Puts a model in MLflow's registry, and fetches one from a store."""

import json
import re
import time
from pathlib import Path
from typing import Any

import mlflow
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput
from mlflow.exceptions import MlflowException

from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri
from sweepwright.store.run import RunFolder
from sweepwright.tracking import database, entries
from sweepwright.tracking.address import is_server, recorded_uri, registry_uri, resolve_uri
from sweepwright.tracking.client import (
    PARENT_TAG,
    SWEEP_TAG,
    TRIAL_TAG,
    connect,
    experiment_id,
    explained,
    tagged_runs,
)
from sweepwright.tracking.results import SweepResults, trial_scores, trial_settings

# What a `models:/` URI can name. MLflow keeps the aliases `latest` and `v1` for itself.
_NAME_AND_ALIAS = re.compile(r"(?i)([^/:?@]+)(?:@(?!(?:latest|v\d+)$)([\w-]+))?")


class Registration:
    """A request to register as `NAME` or `NAME@ALIAS`, which is checked before any work is done."""

    def __init__(self, wanted: str) -> None:
        if (match := _NAME_AND_ALIAS.fullmatch(wanted)) is None:
            raise InputError(
                f"No models:/ URI could load {wanted!r}. Give --register NAME or NAME@ALIAS, with "
                "none of / : ? @ in the name, and an alias of letters, digits, _ and - that is "
                "neither latest nor like v1."
            )
        self._name, self._alias = match.groups()

    def register(self, model_folder: Path, run: RunFolder, trial: int | None) -> str:
        """Registers a model folder as a new version, and returns a message for the user.

        Each version gets a copy of its own, which extending the sweep cannot change.
        """
        state = run.state()
        tracking = recorded_uri(state)
        registry = registry_uri(tracking)
        settings, figures, description = _facts(run, trial)
        with explained(f"Cannot register {self._name!r}", registry):
            client = connect(_model_store(tracking, registry), registry)
            self._create_name(client)
            experiment = experiment_id(client, state["experiment"])
            run_id = self._source_run(client, experiment, state["id"], trial)
            # Were it called `model`, MLflow would lay it over the sweep's own `runs:/ID/model`.
            title = "registered " + re.sub(r"[^\w -]", "_", self._name)
            model = client.create_logged_model(
                experiment, title, source_run_id=run_id, params=entries.texts(settings)
            )
            client.log_model_artifacts(model.model_id, str(model_folder))
            client.finalize_logged_model(model.model_id, "READY")
            metrics = entries.figures(figures, time.time(), model.model_id)
            client.log_batch(run_id, metrics, synchronous=True)
            client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
            version = client.create_model_version(
                self._name,
                model.artifact_location,
                run_id,
                tags=entries.texts(_version_tags(state, figures)),
                description=description[: entries.LONGEST_VALUE],
                model_id=model.model_id,
            ).version
            # The UI's pages of models know of a registered version by this tag alone.
            versions = json.dumps([{"name": self._name, "version": version}])
            client.set_logged_model_tags(model.model_id, {"mlflow.modelVersions": versions})
            names = f"models:/{self._name}/{version}"
            if self._alias:
                client.set_registered_model_alias(self._name, self._alias, version)
                names += f", also models:/{self._name}@{self._alias},"
        return f"Registered {names} in {public_uri(registry)}."

    def _create_name(self, client: MlflowClient) -> None:
        try:
            client.create_registered_model(self._name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise

    def _source_run(
        self, client: MlflowClient, experiment: str, sweep: str, trial: int | None
    ) -> str:
        """A model's metrics belong to a run, so one is made if the store lacks the sweep."""
        found = next(tagged_runs(client, experiment, {SWEEP_TAG: sweep}), None)
        if found and trial is not None:
            tags = {PARENT_TAG: found.info.run_id, TRIAL_TAG: str(trial)}
            found = next(tagged_runs(client, experiment, tags), None)
        if found is None:
            found = client.create_run(experiment, run_name=f"register {self._name}")
            client.update_run(found.info.run_id, "FINISHED")
        return found.info.run_id


def fetch(model_uri: str, folder: str) -> Path:
    """Downloads a `runs:/` or `models:/` URI into `folder`."""
    tracking, registry = _stores(model_uri)
    with explained(f"Cannot fetch {model_uri}", registry):
        connect(tracking, registry)  # the download opens both, and would migrate them
        return Path(
            mlflow.artifacts.download_artifacts(
                model_uri,
                dst_path=folder,
                tracking_uri=_model_store(tracking, registry),
                registry_uri=registry,
            )
        )


class Alias:
    """A `models:/NAME@ALIAS` or `models:/NAME/latest` URI, which may move to another version."""

    def __init__(self, model_uri: str) -> None:
        self._name, _, self._alias = model_uri.removeprefix("models:/").partition("@")
        self._uri = model_uri
        self._client: MlflowClient | None = None

    def version_uri(self) -> str:
        """The URI of the version that it stands for now."""
        tracking, registry = _stores(self._uri)
        with explained(f"Cannot look up {self._uri}", registry):
            client = self._client = self._client or connect(tracking, registry)
            if self._alias:
                found = client.get_model_version_by_alias(self._name, self._alias)
                return f"models:/{self._name}/{found.version}"
            name = self._name.rpartition("/")[0]
            versions = client.get_registered_model(name).latest_versions
            return f"models:/{name}/{max((int(each.version) for each in versions), default=1)}"


def _stores(model_uri: str) -> tuple[str, str]:
    """The tracking store, and the store that holds the model."""
    tracking = resolve_uri(mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None)
    registry = registry_uri(tracking) if model_uri.startswith("models:") else tracking
    variable = "MLFLOW_TRACKING_URI" if registry == tracking else "MLFLOW_REGISTRY_URI"
    database.refuse_absent(registry, f"Set {variable} to the store that holds {model_uri}.")
    return tracking, registry


def _model_store(tracking: str, registry: str) -> str:
    """A server registers only the files that it holds itself."""
    is_elsewhere = public_uri(registry) != public_uri(tracking)
    return registry if is_server(registry) and is_elsewhere else tracking


def _facts(
    run: RunFolder, number: int | None
) -> tuple[dict[str, Any], dict[str, float | None], str]:
    """The settings, the figures and a description of the sweep's model, or of one trial's."""
    if number is None:
        results = SweepResults.of(run, run.finished_summary())
        return results.best_settings(), results.figures(), results.description()
    trial = next(trial for trial in run.trials() if trial.number == number)
    description = f"Trial {number}, {trial.candidate.algorithm}, fitted again on all rows."
    return trial_settings(trial), trial_scores(trial, run.state()["metric"]), description


def _version_tags(state: dict[str, Any], figures: dict[str, float | None]) -> dict[str, Any]:
    score = figures[state["metric"]]
    return {"metric": state["metric"], "score": score, "data.digest": state["data"]["digest"]}
