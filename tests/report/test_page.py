import pandas as pd
import pytest
from support import HOUSES, MARKUP, TARGETS, sweep

from sweepwright.core.clock import Timer
from sweepwright.report.page import write_report
from sweepwright.store import archive
from sweepwright.store.run import RunFolder

TITLES = {
    "regression": ["Predicted against actual", "Residuals"],
    "binary": ["Whom to call", "Confusion matrix", "ROC curve", "Calibration"],
    "multiclass": ["ROC curve"],
}


@pytest.mark.parametrize("task", TARGETS)
def test_a_report_opens_offline_with_its_plots_and_shows_markup_as_text(runs, task, page):
    troubles = []
    for event in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(event, lambda what: troubles.append(what))
    page.context.set_offline(True)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((runs(task).path / "report.html").as_uri())
    assert troubles == []
    assert page.locator(".lead p").count() == 3
    assert page.evaluate(
        "document.images.length >= 6 && [...document.images].every(image => image.naturalWidth > 0)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert "rows that it had not seen" in page.locator(".lead strong").inner_text()
    assert page.locator(".stacked td:last-child").last.is_visible()
    titles = page.locator("h3").all_inner_texts()
    assert {
        "Leaderboard",
        "Best score over time",
        f"How the prediction moves with {MARKUP}",
        *TITLES[task],
    } <= set(titles)


def test_a_report_has_its_charts_even_with_no_time_left(tmp_path):
    space = {
        "gradient_descent": {
            "learning_rate": {"low": 1e-3, "high": 0.5, "log": True},
            "epochs": [20, 60],
        }
    }
    result = sweep(
        tmp_path,
        pd.read_csv(HOUSES),
        "price",
        {"search": {"ensemble": False}},
        algorithms=space,
        trials=10,
    )
    run = RunFolder(result.path)
    write_report(run, result.model, archive.load(run.evidence_file), Timer(0))
    text = run.report_file.read_text()
    for part in (
        "Its equation",
        "How the prediction moves with size",
        "A middling one",
        "Coefficients by epoch",
        "Loss by learning rate",
        "Which hyperparameters of gradient_descent mattered",
    ):
        assert part in text
