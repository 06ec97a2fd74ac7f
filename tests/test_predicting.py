from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import MARKUP, sweep, table_for

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import InputError
from sweepwright.data import files
from sweepwright.export.tables import predictions, write_table


@pytest.fixture
def model(runs):
    return runs("binary").model


@pytest.fixture
def new():
    return table_for("binary", 40, seed=1).rename(columns={"size": MARKUP})


def predicted(model, path="new.csv", keep=(), notes=None):
    return pd.concat(
        predictions(
            model,
            Path(path),
            Reading(),
            list(keep),
            None,
            [].append if notes is None else notes.append,
        ),
        ignore_index=True,
    )


def test_a_row_alone_gets_what_it_gets_in_a_batch(model, new):
    batch = model.predict_proba(new)
    for place in range(5):
        for row in (new.iloc[[place]], new.iloc[place].to_dict()):
            np.testing.assert_allclose(model.predict_proba(row)[0], batch[place], atol=1e-6)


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
    monkeypatch.setattr(files, "CHUNK_CELLS", 1)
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
        pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days.dayofyear + 0.5}),
        "y",
        trials=1,
        algorithms={"linear": {"alpha": 0}},
    ).model
    Path("new.csv").write_text("day\n03/04/2026\n")
    assert predicted(model).prediction[0] == pytest.approx(93.5, abs=0.1)
    monkeypatch.setattr(files, "CHUNK_CELLS", 1)
    Path("new.csv").write_text("day\n" + "03/04/2026\n" * 500 + "03/25/2026\n")
    assert predicted(model).prediction[0] == pytest.approx(63.5, abs=0.1)


def test_kept_cells_keep_their_spelling_and_are_no_formulas(model, new):
    new.assign(ref=["=1+1", "-5", "+cmd|x", *["007"] * 37]).to_csv("new.csv", index=False)
    write_table([predicted(model, keep=["ref"])], Path("out.csv"))
    assert pd.read_csv("out.csv", dtype=str).ref[:4].tolist() == ["'=1+1", "-5", "'+cmd|x", "007"]
