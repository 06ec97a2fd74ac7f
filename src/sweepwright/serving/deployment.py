"""The model in use, which follows its file or its alias."""

import hashlib
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from sweepwright.api.loading import is_uri, located, model_file, open_model
from sweepwright.core.errors import InputError
from sweepwright.core.graph import NotConvertibleError
from sweepwright.core.task_type import TaskType
from sweepwright.export.onnx_file import is_through_runtime, through_runtime
from sweepwright.models.base import Model
from sweepwright.serving.batching import Batcher
from sweepwright.serving.doubts import Doubts

FILE_SECONDS, REGISTRY_SECONDS = 0.5, 2.0


class Served:
    """A model with all that answers for it. A request keeps one of these from start to end."""

    def __init__(self, model: Model, model_id: str) -> None:
        self.model, self.id = model, model_id
        self.batcher, self.doubts = Batcher(model), Doubts(model)


class Deployment:
    """Holds the `current` model of a source, and replaces it once a new one has answered.

    `tell` is given a message for each model that is taken up or refused.
    """

    def __init__(self, source: str, trust: Sequence[str], tell: Callable[[str], None]) -> None:
        self._source, self._trust, self._tell = source, trust, tell
        self._alias: Any = None
        if source.startswith("models:/") and ("@" in source or source.lower().endswith("/latest")):
            from sweepwright.tracking.registry import Alias

            self._alias = Alias(source)
        self._version: object = self._version_now()
        self.current = self._loaded(self._version)
        self.trouble: str | None = None
        self._refused: object = None

    def follow(self, stop: threading.Event) -> None:
        """Looks for a new model until `stop` is set."""
        while not stop.wait(REGISTRY_SECONDS if self._alias else FILE_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        """Takes up a new model if there is one. If that fails, `trouble` says why."""
        try:
            if (version := self._version_now()) == self._version:
                self.trouble = None
                return
            # A file that failed is tried again when it changes, and a download at the next turn.
            if version == self._refused and not self._alias:
                return
            self._refused = version
            served = self._loaded(version)
        except Exception as error:  # whatever is wrong with the new model, the old one answers
            if self.trouble != (trouble := str(error)):
                self._tell(f"Model {self.current.id} stays in use. {trouble}")
            self.trouble = trouble
            return
        self._version, self._refused, self.trouble = version, None, None
        if served.id != self.current.id:
            self.current = served
            self._tell(f"Now serving model {served.id}.")

    def _version_now(self) -> object:
        if self._alias:
            return self._alias.version_uri()
        if is_uri(self._source):
            return self._source
        status = model_file(Path(self._source)).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _loaded(self, version: object) -> Served:
        source = version if isinstance(version, str) else self._source
        with located(source) as path, tempfile.TemporaryDirectory() as folder:
            # From a copy, so that the id is of the very bytes that are loaded.
            copy = Path(shutil.copyfile(path, Path(folder) / path.name))
            try:
                model = open_model(copy, self._trust)
            except InputError as error:
                raise InputError(str(error).replace(str(copy), source)) from None
            with copy.open("rb") as file:
                model_id = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        model = self._quickest(model)
        _try_out(model)
        return Served(model, model_id)

    def _quickest(self, model: Any) -> Model:
        if is_through_runtime(model) or not model.onnx_outputs or not find_spec("onnx"):
            return model
        from sweepwright.export.onnx_check import checked_graph

        try:
            return through_runtime(model, checked_graph(model, None)[1])
        except NotConvertibleError, InputError:
            self._tell("This model does not convert to ONNX, so it is served through Python.")
            return model


def _try_out(model: Any) -> None:
    """Raises an error unless the model answers, which also readies it for its first request."""
    if model.task is TaskType.FORECASTING:
        model.forecast(tell=lambda note: None)
    elif background := getattr(model, "background", None):
        if not np.isfinite(model.outputs(background.first(2).rows(model.schema))).all():
            raise InputError("The model's predictions are not finite numbers.")
    else:
        model.answer(model.schema.encode({column.name: [None] for column in model.schema.inputs}))
