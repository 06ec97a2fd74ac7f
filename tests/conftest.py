import os
from functools import cache
from pathlib import Path

from sweepwright.core.errors import InputError
from sweepwright.data.sentences import SentenceEmbedder

os.environ.update(
    OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"
)
os.environ["PYTHONPATH"] = str(Path(__file__).parent)

import pytest
from filelock import FileLock
from hypothesis import settings
from support import MARKUP, TARGETS, program, sweep, table_for

from sweepwright.api.result import Result
from sweepwright.store.run import RunFolder

pytest_plugins = ["in_process"]
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(scope="session")
def runs(tmp_path_factory, worker_id):
    """A default sweep for each task, made on first use. Tests must leave them as they are."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if worker_id != "master" else shared

    @cache
    def run_for(task):
        folder = shared / f"{task}-sweep"
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                table = table_for(task).rename(columns={"size": MARKUP})
                sweep(folder, table, TARGETS[task], tracked=task == "binary", trials=7, workers=2)
        return Result(folder / "run", RunFolder(folder / "run").finished_summary())

    return run_for


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    flags = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        yield browser.new_page()
        browser.close()


def downloaded(fetch):
    try:
        return fetch()
    except InputError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def embedder():
    """The real sentence model, which the first run downloads."""
    return downloaded(SentenceEmbedder.pretrained)


@pytest.fixture(scope="session")
def chronos_folder():
    """The real Chronos-2, likewise."""
    from sweepwright.tasks.forecasting.methods import chronos

    return downloaded(lambda: chronos.find_files(chronos.HUB_NAME)[0].parent)
