import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import HOUSES, PROJECT, call, command, command_json, has_its_task

from sweepwright.cli.manual import generated_files
from sweepwright.cli.reference import json_schema
from sweepwright.core.task_type import TaskType

DOCS = PROJECT / "docs"
PAGES = [PROJECT / "README.md", *sorted(DOCS.glob("*.md"))]
# Its examples add to the registries, so they run in a copy of the package.
GUIDE = DOCS / "architecture.md"
# Tracking takes a third of a short sweep, and the other pages say nothing of it.
TRACKED_PAGES = ("mlflow.md",)


def examples(page):
    return re.findall(r"```(sh|python|yaml)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run_line(line):
    """A command's start takes longer than its work, so a plain one is spared that."""
    program, *arguments = shlex.split(line, comments=True)
    if program != "sweepwright" or {">", "|"} & set(arguments):
        result = subprocess.run(["bash", "-e", "-c", line], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
    else:
        call(*arguments)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != GUIDE and examples(page) and has_its_task(page.name)],
    ids=lambda page: page.name,
)
def test_a_page_s_examples_run(page, monkeypatch, request):
    if page.name not in ("own-code.md", "README.md"):  # such trials take over a process's output
        request.getfixturevalue("in_process")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for folder in ("pipelines", "configs"):
        shutil.copytree(PROJECT / folder, folder)
    for language, text in examples(page):
        if page.name not in TRACKED_PAGES:
            text = re.sub(r"(?m)^sweepwright tune .*", r"\g<0> --set tracking.enabled=false", text)
        # Tests count trials, so that their work does not depend on the machine's speed.
        text = re.sub(r"--time \d+s", "--trials 3", text)
        Path("example").write_text(text)
        if language == "python":
            runpy.run_path("example", run_name="__main__")
        elif language == "yaml":
            call("tune", "example", "--time", "9m", "--set", "tracking.enabled=false")
        else:
            for line in text.splitlines():
                run_line(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.skipif(not has_its_task(" ".join(TaskType)), reason="it lists every task's algorithms")
def test_the_reference_is_current_and_its_schema_accepts_the_shipped_files():
    for path, text in generated_files(DOCS).items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"
    validator = jsonschema.Draft202012Validator(json_schema())
    for path in [*PROJECT.glob("pipelines/*.yaml"), *PROJECT.glob("configs/*.yaml")]:
        validator.validate(YAML(typ="safe").load(path))
    assert not validator.is_valid({"search": {"trails": 3}})


def test_the_guide_s_algorithm_step_and_metric_work_where_it_puts_them(monkeypatch):
    (_, algorithm), (_, step), (_, option), (_, metric) = examples(GUIDE)
    package = shutil.copytree(PROJECT / "src" / "sweepwright", Path("copy/sweepwright"))
    (package / "algorithms" / "bayesian_ridge.py").write_text(algorithm)
    for name, addition in {
        "algorithms/registry.py": (
            "from sweepwright.algorithms.bayesian_ridge import FAMILY\n"
            "FAMILIES[FAMILY.name] = FAMILY"
        ),
        "models/steps.py": step,
        "features/scaling.py": option,
        "metrics/builtin.py": metric,
    }.items():
        with (package / name).open("a") as module:
            module.write(addition)
    monkeypatch.setenv("PYTHONPATH", str(package.parent.resolve()))
    options = "--algorithms bayesian_ridge --set steps.scaling=tanh --metric worst_error"
    rest = "--target price --trials 2 --workers 1 --set tracking.enabled=false --out run"
    summary = command_json("tune", "--data", HOUSES, *options.split(), *rest.split())
    assert (summary["metric"], summary["trials"]["complete"]) == ("worst_error", 2)
    assert summary["estimate"]["value"] < summary["baseline"]
    exported = command("export", "run", "--format", "onnx", "--out", "model.onnx")
    assert "agrees with Python" in exported.stderr
    assert b"Tanh" in Path("model.onnx").read_bytes()
