import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import MARKUP, UNTRACKED, in_small_blocks, predicted, sweep, table_for

import sweepwright
from sweepwright.core.errors import InputError
from sweepwright.export.tables import write_table
from sweepwright.serving.contract import read_request


@pytest.fixture
def model(runs):
    return runs("binary").model


@pytest.fixture
def new():
    return table_for("binary", 40, seed=1).rename(columns={"size": MARKUP})


def test_a_row_alone_gets_what_it_gets_in_a_batch(model, new):
    batch = model.predict_proba(new)
    for index in range(5):
        for row in (new.iloc[[index]], new.iloc[index].to_dict()):
            np.testing.assert_allclose(model.predict_proba(row)[0], batch[index], atol=1e-6)


def test_another_order_notation_and_case_give_the_same_predictions(model, new):
    other = new.assign(
        day=pd.to_datetime(new.day).dt.strftime("%d.%m.%Y"),
        colour=new.colour.str.upper(),
        extra=1,
        postcode=new.postcode.astype(int),
    )
    other[other.columns[::-1]].rename(columns={"colour": " Colour"}).to_csv(
        "new.csv", sep=";", decimal=",", index=False
    )
    pd.testing.assert_frame_equal(predicted(model), model.predict_frame(new))


@pytest.mark.parametrize("name", ["new.csv", "new.jsonl", "new.parquet"])
def test_one_row_of_nulls_gets_a_prediction(model, new, name):
    row = pd.DataFrame([dict.fromkeys(new.columns)])
    {
        "new.csv": lambda: row.to_csv(name, index=False),
        "new.jsonl": lambda: row.to_json(name, orient="records", lines=True),
        "new.parquet": lambda: row.to_parquet(name),
    }[name]()
    pd.testing.assert_frame_equal(predicted(model, name), model.predict_frame(row))


def test_many_unseen_values_are_answered_with_a_note(model, new):
    new.assign(colour="purple", count=500).to_csv("new.csv", index=False)
    notes = []
    assert predicted(model, notes=notes).notna().all(axis=None)
    assert "outside the training range in 'count'" in notes[0]
    assert "40 of 40 rows hold an unseen category in 'colour'" in notes[1]


def test_an_absent_column_or_a_word_among_numbers_is_named_with_its_row(model, new, monkeypatch):
    in_small_blocks(monkeypatch)
    with pytest.raises(InputError, match="'count'"):
        model.predict(new.drop(columns="count"))
    long = pd.concat([new] * 6, ignore_index=True).astype({"count": object})
    long.loc[229, "count"] = "many"
    long.to_csv("new.csv", index=False)
    with pytest.raises(InputError, match="'count', row 230: 'many' is not a number"):
        predicted(model)


def test_training_s_notation_breaks_a_tie_and_later_rows_overrule_it(tmp_path, monkeypatch):
    days = pd.date_range("2026-01-01", periods=200)
    model = sweep(
        tmp_path,
        pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days.day_of_year + 0.5}),
        "y",
        trials=1,
        algorithms={"linear": {"alpha": 0}},
    ).model
    Path("new.csv").write_text("day\n03/04/2026\n")
    assert predicted(model).prediction[0] == pytest.approx(93.5, abs=0.1)
    in_small_blocks(monkeypatch)
    Path("new.csv").write_text("day\n" + "03/04/2026\n" * 500 + "03/25/2026\n")
    assert predicted(model).prediction[0] == pytest.approx(63.5, abs=0.1)


def test_kept_cells_keep_their_spelling_and_are_no_formulas(model, new):
    new.assign(ref=["=1+1", "-5", "+cmd|x", *["007"] * 37]).to_csv("new.csv", index=False)
    write_table([predicted(model, keep=["ref"])], Path("out.csv"))
    assert pd.read_csv("out.csv", dtype=str).ref[:4].tolist() == ["'=1+1", "-5", "'+cmd|x", "007"]


@pytest.fixture(scope="module")
def fuel(tmp_path_factory):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"litres": generator.uniform(5, 60, 90).round(1)})
    frame = frame.assign(brand=["Shell", "Total", "BP"] * 30, paid=frame.litres * 1e-14)
    return sweep(tmp_path_factory.mktemp("fuel"), frame, "paid", trials=1).model


@pytest.mark.parametrize(
    ("content", "rows", "note"),
    [
        ("brand,litres\nShell,10.5\nBP,20.5\nTotal,12\n", 3, None),
        ("brand,litres\nShell,10.5\nBP,20.5\nTotal,31\n", 3, "line 4 ('Total, 31') looks like a"),
        ("note,brand,litres\nok,BP,1\nok,BP,2\n,,\nRe: pump broken,,\n", 4, "line 5 ('Re: pump"),
        ("litres,brand\n10,BP\n20,BP\n\nSource: our own books\n", 3, "line 5 ('Source: our"),
        ("litres,brand,n\nunknown,,\n10,BP,1\n20,BP,2\n", 3, "line 2 ('unknown')"),
        ("litres,brand,n\n(l),,\n10,BP,1\n20,BP,2\n", 2, "Line 2 ('(l)') is read as part of"),
        ("litres,brand,n\n,,M\n10,BP,1\n20,BP,2\n", 3, "line 2 ('M')"),
        ("litres,brand\n10,BP\nlitres,brand\n20,BP\n", 2, "Not answered: line 3"),
        ("litres,brand\n,\n10,BP\n,\n20,BP\n,\n,\n", 4, "2 empty rows are answered"),
    ],
)
def test_every_row_gets_an_answer_whatever_it_looks_like(fuel, content, rows, note):
    Path("new.csv").write_text(content)
    notes = []
    assert predicted(fuel, notes=notes).prediction.count() == rows
    assert note is None or note in notes[0]


def test_in_a_file_of_one_column_an_empty_line_is_a_row(tmp_path):
    frame = pd.DataFrame({"tags": ["a;b", "c;d;e", "f"] * 20, "y": [1.5, 2.5, 4.5] * 20})
    model = sweep(tmp_path, frame, "y", trials=1).model
    Path("new.csv").write_text('tags\na;b\n\nc;d;e\n""\n\n')
    expected = model.predict({"tags": ["a;b", None, "c;d;e", None]})
    assert predicted(model).prediction.tolist() == expected.tolist()


def test_a_model_of_text_alone_answers_a_file(tmp_path):
    model = sweep(tmp_path, table_for("binary")[["review", "bought"]], "bought", trials=1).model
    assert len(predicted(model, tmp_path / "table.csv")) == 300


def test_a_record_may_leave_out_a_column_that_only_later_ones_have(fuel, monkeypatch):
    in_small_blocks(monkeypatch)
    Path("new.jsonl").write_text('{"litres": 7}\n' * 100 + '{"litres": 7, "brand": "BP"}\n')
    assert len(predicted(fuel, "new.jsonl")) == 101


def test_a_repeated_column_that_training_had_once_is_refused(fuel):
    Path("new.csv").write_text("litres,brand,litres\n1,BP,2\n")
    with pytest.raises(InputError, match="Several columns are named 'litres'"):
        predicted(fuel)


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_json_holds_every_digit(fuel, name):
    Path("new.csv").write_text("litres,brand\n10.1,BP\n10.2,BP\n")
    answers = predicted(fuel)
    write_table([answers[:1], answers[1:]], Path(name))
    text = Path(name).read_text()
    records = json.loads(text) if name == "out.json" else list(map(json.loads, text.splitlines()))
    assert [record["prediction"] for record in records] == answers.prediction.tolist()


@pytest.mark.parametrize(("trained_on", "given"), [("csv", "xlsx"), ("xlsx", "csv")])
def test_a_percentage_is_the_same_in_a_workbook_and_its_csv(trained_on, given):
    rates = list(range(5, 150, 3))
    book = openpyxl.Workbook()
    book.active.append(["rate", "y"])
    for row, rate in enumerate(rates, 2):
        book.active.append([rate / 100, rate + 0.5])
        book.active.cell(row, 1).number_format = "0%"
    book.save("t.xlsx")
    Path("t.csv").write_text("rate,y\n" + "".join(f"{rate}%,{rate}.5\n" for rate in rates))
    options = {"trials": 1, "workers": 1, "overrides": UNTRACKED}
    model = sweepwright.tune(data=f"t.{trained_on}", target="y", **options).model
    pd.testing.assert_frame_equal(
        predicted(model, f"t.{given}"), predicted(model, f"t.{trained_on}")
    )


def test_nested_columns_are_found_nested_or_spread_and_may_be_null():
    generator = np.random.default_rng(0)
    a, b = generator.normal(size=(2, 80))
    frame = pd.DataFrame({"at": [{"lat": v} for v in a], "vector": [[v, 1.0] for v in b]})
    frame.assign(y=a + b).to_parquet("t.parquet")
    options = {"trials": 1, "workers": 1, "overrides": UNTRACKED}
    model = sweepwright.tune(data="t.parquet", target="y", **options).model
    expected = predicted(model, "t.parquet").prediction
    assert np.corrcoef(expected, a + b)[0, 1] > 0.99
    pd.DataFrame({"at.lat": a, "vector.0": b}).to_csv("new.csv", index=False)
    np.testing.assert_allclose(predicted(model).prediction, expected)
    record = frame.iloc[0].to_dict()
    assert model.predict(record)[0] == pytest.approx(expected[0])
    rows, *_ = read_request(model, json.dumps({"rows": [record, dict.fromkeys(record)]}).encode())
    np.testing.assert_array_equal(rows.values, [[a[0], b[0]], [np.nan, np.nan]])
