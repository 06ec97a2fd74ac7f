"""A row means the same whatever its file's size, its format and its other columns."""

import csv
import io
import json
from pathlib import Path

import every_kind
import httpx
import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
import pytest
from every_kind import FILES, NOTATIONS, rows_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet
from support import COMMAND, UNTRACKED, in_small_blocks, predicted, profiled_file, serving

import sweepwright
from sweepwright.config.loading import load_pipeline
from sweepwright.data import delimited
from sweepwright.data.arrow_numbers import plain_numbers
from sweepwright.data.columns import NumberColumn
from sweepwright.data.files import TableFile
from sweepwright.data.numbers import parse_amount
from sweepwright.data.parse_options import ParseOptions
from sweepwright.export.onnx_file import build_graph
from sweepwright.export.tables import write_table
from sweepwright.tasks.shared.preparing import profile_for_task

IN_ONE_FOLDER = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
TRAINED_ON = [("t.csv", 0), ("t.csv", 1), ("t.parquet", 2)]


class Case:
    """A linear model, which any misread cell moves, and 600 new rows with their answers."""

    def __init__(self, folder, name, seed):
        self.parse_options, columns = NOTATIONS[seed], every_kind.values(700, seed)
        self.trained_on, table = name, folder / name
        if name.endswith("csv"):
            every_kind.write(
                columns | {"y": every_kind.target(columns)}, str(table), self.parse_options
            )
        else:  # a model knows only the units that it saw
            column = every_kind.column(columns, self.parse_options)
            with_units = {name: column[name] for name in ("share", "weight", "views")}
            frame = every_kind.frame_of(columns | with_units)
            frame.assign(y=every_kind.target(columns)).to_parquet(table)
        options = {"trials": 1, "workers": 1, "overrides": UNTRACKED, "algorithms": ["linear"]}
        self.run = sweepwright.tune(data=table, target="y", out=folder / "run", **options)
        self.model, self.new = self.run.model, every_kind.values(600, seed + 10)
        path = every_kind.write(self.new, str(folder / "new.csv"), self.parse_options)
        self.answers = predicted(self.model, path).prediction.to_numpy()

    def check(self, answers, rows=slice(None)):
        np.testing.assert_allclose(np.ravel(answers), self.answers[rows], rtol=1e-5)

    def check_file(self, name, rows=slice(None), parse_options=None):
        every_kind.write(rows_of(self.new, rows), name, parse_options or self.parse_options)
        self.check(predicted(self.model, name).prediction, rows)


@pytest.fixture(scope="module", params=TRAINED_ON, ids=str)
def case(request, tmp_path_factory):
    return Case(tmp_path_factory.mktemp("case"), *request.param)


def test_every_column_is_used_as_its_kind(case):
    kinds = {column.name: column.kind for column in case.model.schema.inputs}
    expected = dict.fromkeys(case.new, "numeric") | {"review": "text"}
    expected |= dict.fromkeys(["colour", "flag", "zip", "account"], "categorical")
    expected |= dict.fromkeys(
        ["day", "ends", "moment", "compact", "created_at", "week"], "datetime"
    )
    assert kinds == expected
    assert np.corrcoef(case.answers, every_kind.target(case.new))[0, 1] > 0.9


@pytest.mark.parametrize("name", FILES)
def test_a_row_gets_one_answer_alone_and_in_files_of_20_and_600(case, name):
    for rows in (slice(None), slice(20), *(slice(row, row + 1) for row in range(12))):
        case.check_file(name, rows)


def test_a_row_gets_that_answer_among_150_000(case):
    name = case.trained_on.replace("t.", "new.", 1)
    every_kind.write(case.new, name, case.parse_options)
    if name.endswith("csv"):
        header, body = Path(name).read_bytes().split(b"\n", 1)
        Path(name).write_bytes(header + b"\n" + body * 250)
    else:
        pd.concat([pd.read_parquet(name)] * 250, ignore_index=True).to_parquet(name)
    answers = predicted(case.model, name).prediction.to_numpy()
    np.testing.assert_allclose(answers, np.tile(case.answers, 250), rtol=1e-5)


@pytest.mark.parametrize("name", ["new.csv", "new.jsonl"])
def test_where_a_file_s_blocks_end_makes_no_difference(case, name, monkeypatch):
    in_small_blocks(monkeypatch, 9000)
    case.check_file(name)


@pytest.mark.parametrize("parse_options", NOTATIONS, ids=["comma", "semicolon", "tab"])
def test_a_file_in_another_notation_gets_the_same_answers(case, parse_options):
    case.check_file("new.csv", parse_options=parse_options)


def test_frames_and_records_get_the_same_answers(case):
    frame, records = every_kind.frame_of(case.new), every_kind.records(case.new)
    texts = pd.DataFrame(every_kind.column(case.new, case.parse_options))
    for rows in (slice(None), slice(20), *(slice(row, row + 1) for row in range(12))):
        for table in (frame[rows], texts[rows], records[rows], rows_of(case.new, rows)):
            case.check(case.model.predict(table), rows)


@pytest.mark.parametrize("case", TRAINED_ON[1:2], indirect=True, ids=str)
def test_http_gets_the_same_answers(case):
    records = every_kind.records(case.new)
    with serving(*COMMAND, "serve", case.run.path) as url:
        for rows in (slice(None), slice(20), *(slice(row, row + 1) for row in range(12))):
            answer = httpx.post(f"{url}/predict", json={"rows": records[rows]}).json()
            case.check([row["prediction"] for row in answer["predictions"]], rows)


def test_onnx_gets_the_same_answers_from_plain_values_and_from_a_file(case):
    def plain(name, cell):
        if cell is None or name in ("number", "created_at"):
            return cell
        if name in ("day", "ends", "moment", "compact", "week"):
            return pd.Timestamp(str(cell).partition("/")[0]).timestamp()
        return pd.Timedelta(str(cell)).total_seconds() if name in ("opens", "took") else cell

    feed = {
        column.name: np.array([[plain(column.name, c)] for c in case.new[column.name]], dtype=float)
        if isinstance(column, NumberColumn)
        else np.array([["" if c is None else str(c)] for c in case.new[column.name]], dtype=object)
        for column in case.model.schema.inputs
    }
    Path("model.onnx").write_bytes(build_graph(case.model, 0.9))
    case.check(onnxruntime.InferenceSession("model.onnx").run(["prediction"], feed)[0])
    every_kind.write(case.new, "new.csv", case.parse_options)
    case.check(predicted(sweepwright.load("model.onnx")).prediction)


AWKWARD = ["1,2", "12,5", "1.234,5", "25/12/2020", "12/25/2020", "Total", "Re: a note", "# x"]
AWKWARD += ["a;b;c;d", "a\tb|c", '"', " padded ", "two\nlines", "a\rb", "007", "NA", "", "1.50"]
CELLS = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=8)


@settings(IN_ONE_FOLDER, max_examples=15)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=40), st.integers(0, 500))
def test_unused_columns_change_nothing_and_are_kept_as_they_were(case, unused, start):
    rows = slice(start, start + len(unused))
    cells = every_kind.column(rows_of(case.new, rows), case.parse_options)
    with Path("new.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=case.parse_options["separator"])
        writer.writerow(["first", *cells, "last"])
        for (first, last), *row in zip(unused, *cells.values(), strict=True):
            writer.writerow([first, *row, last])
    answers = predicted(case.model, keep=["first", "last", *cells])
    case.check(answers.prediction, rows)
    write_table([answers], Path("out.json"))
    kept = json.loads(Path("out.json").read_text(encoding="utf-8"))
    assert [(row["first"] or "", row["last"] or "") for row in kept] == unused
    assert {name: [row[name] for row in kept] for name in cells} == cells
    write_table([answers], Path("out.csv"))
    written = pd.read_csv("out.csv", dtype=str, keep_default_na=False, engine="python")
    assert [cell.lstrip("'") for cell in written["first"]] == [c.lstrip("'") for c, _ in unused]


@pytest.mark.parametrize("name", ["new.parquet", "new.jsonl"])
def test_kept_cells_keep_their_types(case, name):
    every_kind.write(case.new, name, case.parse_options)
    write_table([predicted(case.model, name, keep=case.new)], out := Path(f"out{name[3:]}"))
    if name.endswith("jsonl"):
        kept = [json.loads(line) for line in out.read_text(encoding="utf-8").splitlines()]
        assert [{n: row[n] for n in case.new} for row in kept] == every_kind.records(case.new)
    else:
        kept, given = (parquet.read_table(path).select(list(case.new)) for path in (out, name))
        assert kept.to_pydict() == given.to_pydict()


NUMBER_LIKE = st.text("0123456789.,-+eE", max_size=7) | st.sampled_from(["inf", "nan", " 1", "$1"])


@settings(max_examples=300)
@given(st.lists(NUMBER_LIKE | st.floats().map(repr), min_size=1, max_size=4), st.sampled_from(".,"))
def test_the_quick_parser_gives_what_the_cell_parser_gives(cells, mark):
    for cell, quick in zip(cells, plain_numbers(pa.chunked_array([cells]), mark), strict=True):
        assert np.isnan(quick) or parse_amount(cell, mark) == (quick, "")


@given(st.lists(st.floats() | st.integers() | st.none() | st.just(-200), min_size=1, max_size=20))
def test_plain_cells_get_the_same_values_in_a_short_list_a_long_one_and_a_series(cells):
    column = NumberColumn("a", "numeric", 0, 1, [-200.0], [], "")
    expected = column.encode(cells, ParseOptions())
    np.testing.assert_array_equal(column.encode(cells * 40, ParseOptions())[: len(cells)], expected)
    texts = pd.Series([None if c is None else repr(c) for c in cells * 40], dtype="str")
    np.testing.assert_array_equal(column.encode(texts, ParseOptions())[: len(cells)], expected)
    if (plain := column.encode_plain(cells)) is not None:
        np.testing.assert_array_equal(np.array(plain, dtype=float), expected)


@settings(max_examples=400)
@given(
    st.lists(st.tuples(*[st.text('ab" ,\r\n\0é', max_size=3)] * 2), min_size=1, max_size=3),
    st.booleans(),
)
def test_the_quick_splitter_gives_what_the_csv_module_gives(rows, padded):
    block, dialect = "".join(f"{a},{b}\n" for a, b in rows), delimited.Dialect("", ",", padded, [])
    if quick := delimited.read_regular(block, dialect, 2, 2, delimited.Decimals()):
        columns = delimited.read_any(block, io.StringIO(), dialect, 2, 0)[0]
        assert [column.to_pylist() for column in quick] == [c.to_pylist() for c in columns]


@IN_ONE_FOLDER
@given(
    st.lists(NUMBER_LIKE | st.sampled_from(["NA", "-nan", "1,234.5", "oops", "007"]), max_size=2),
    st.sampled_from(NOTATIONS),
    st.sampled_from(["", "\n", "Source: a book\n"]),
)
def test_decimals_parsed_while_reading_equal_those_parsed_from_text(
    monkeypatch, late, parse_options, end
):
    in_small_blocks(monkeypatch, 3000)
    cells = [f"{n / 7:.4f}".replace(".", parse_options["decimal"]) for n in range(400)] + late
    frame = pd.DataFrame({"name": "x", "a": cells, "b": f"1{parse_options['decimal']}234"})
    pipeline = load_pipeline({"data": {"path": "t.csv"}})
    quick = profiled_file(frame.to_csv(sep=parse_options["separator"], index=False) + end)
    from_text = profile_for_task(TableFile(Path("t.csv"), pipeline.data).read(), pipeline)
    for name in "ab":
        np.testing.assert_array_equal(quick.columns[name].values, from_text.columns[name].values)
        assert vars(quick.columns[name].style) == vars(from_text.columns[name].style)
    assert quick.findings == from_text.findings
