"""Opens an MLflow store, and finds things in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri, scrubbed
from sweepwright.tracking import database
from sweepwright.tracking.address import sqlite_path

SWEEP_TAG, TRIAL_TAG, PARENT_TAG = "sweepwright.sweep", "sweepwright.trial", "mlflow.parentRunId"
# Without this in its address, the UI shows a new visitor its pages for language models.
TRAINING_PAGES = "?workflowType=machine_learning"


def connect(uri: str, registry: str | None = None) -> MlflowClient:
    """A client of the store, which is also the registry unless another is given."""
    for store in dict.fromkeys([uri, registry or uri]):
        database.prepare(store)
    return MlflowClient(uri, registry_uri=registry or uri)


@contextmanager
def explained(what: str, uri: str) -> Iterator[None]:
    """Turns a store's failure into a message, without its credentials."""
    from sqlalchemy.exc import SQLAlchemyError

    try:
        yield
    except (MlflowException, SQLAlchemyError, OSError) as error:
        raise InputError(
            f"{what} at {public_uri(uri)}: {scrubbed(str(error), uri)[:300]}"
        ) from None


def find_experiment(client: MlflowClient, name: str) -> tuple[str, str | None]:
    """Returns the experiment's name, and its id if it exists.

    A deleted one keeps its name and takes no runs, so `houses-2` follows `houses`.
    """
    for number in count(1):
        candidate = name if number == 1 else f"{name}-{number}"
        experiment = client.get_experiment_by_name(candidate)
        if experiment is None or experiment.lifecycle_stage == "active":
            break
    return candidate, experiment.experiment_id if experiment else None


def experiment_id(client: MlflowClient, name: str) -> str:
    """Returns the id of the named experiment, which is created if need be."""
    free_name, found = find_experiment(client, name)
    if found is not None:
        return found
    # Artifacts go beside the database, wherever the sweep was started.
    path = sqlite_path(client.tracking_uri)
    location = None if path is None else (path.parent / "mlruns").as_uri()
    try:
        # Without this tag, the UI opens on its pages for language models.
        return client.create_experiment(
            free_name, location, {"mlflow.experimentKind": "custom_model_development"}
        )
    except MlflowException:
        if (found := find_experiment(client, name)[1]) is None:
            raise
        return found  # another sweep made it first


def tagged_runs(client: MlflowClient, experiment: str, tags: dict[str, str]) -> Iterator[Run]:
    """The runs that have all of these tags, oldest first."""
    if strange := [value for value in tags.values() if not re.fullmatch(r"[\w-]+", value)]:
        raise ValueError(f"{strange[0]!r} is not a run's id")
    token = None
    while True:
        page = client.search_runs(
            [experiment],
            " and ".join(f"tags.`{tag}` = '{value}'" for tag, value in tags.items()),
            max_results=200,
            order_by=["attributes.start_time ASC"],
            page_token=token,
        )
        yield from page
        if not (token := page.token):
            return
