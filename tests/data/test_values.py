"""What a column's cells mean: numbers, units, dates, codes and classes."""

from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from ruamel.yaml import YAML
from support import contents, dataset, profiled_file

from sweepwright.core.errors import InputError

X = np.random.default_rng(0).normal(size=300)


def column(cells, name="a", **data):
    return profiled_file(pd.DataFrame({name: cells, "other": "x"}), **data).columns[name]


def undone(finding):
    return YAML(typ="safe").load(finding.fix)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["57.7 kg", "60kg", "1.5 KG"], [57.7, 60, 1.5]),
        (["2 kg", "500 g", "3 kg"], [2, 0.5, 3]),
        (["66.7K", "1.2M", "950"], [66_700, 1_200_000, 950]),
        (["$1.5m", "$900k", "$2bn"], [1.5e6, 9e5, 2e9]),
        (["1.8 m", "1.7m", "165 cm"], [1.8, 1.7, 1.65]),
        (["12,50 zł", "1 200,00 zł", "-3,10 zł"], [12.5, 1200, -3.1]),
        (["85 m²", "120 m²", "40.5 m²"], [85, 120, 40.5]),
        (["-3.5 °C", "21°C", "0 °C"], [-3.5, 21, 0]),
        (["1 year", "2 years", "6 months"], [1, 2, 0.5]),
        (["18:55", "00:05", "6:55 PM"], [68_100, 300, 68_100]),
        (["4:43:41", "0:01:00", "1 day, 2:00:00"], [17_021, 60, 93_600]),
        (["58:12", "1:02:33", "1:23.5"], [3492, 3753, 83.5]),
        (["3:45", "20:59", "1:02:03"], [225, 1259, 3723]),
        (["18:55", "07:30", "09:15:30"], [68_100, 27_000, 33_330]),
        (["1h 30m", "45m", "PT2H"], [5400, 2700, 7200]),
        (["0 days 04:43:41", "-1 days +23:00:00", "2 days"], [17_021, -3600, 172_800]),
    ],
)
def test_an_amount_with_a_unit_or_a_duration_is_a_number(cells, numbers):
    profiled = column(cells)
    assert profiled.kind == "numeric"
    assert profiled.values.tolist() == pytest.approx(numbers)
    [finding] = profiled.findings or [None]
    if "zł" not in cells[0]:
        assert column(cells, **undone(finding)["data"]).kind == "categorical"


@pytest.mark.parametrize(
    "cells",
    [
        ["22 LB", "6 CT", "1 GAL"],
        ["12A", "14B", "3K"],
        ["1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 21))],
        ["2G", "3G", "4G"] * 2,
        [f"{n}B" for n in range(1, 30)],
        ["Month-to-month"] * 20 + [f"{n} months" for n in range(2, 25)],
        list(pd.date_range("2020-01-01", periods=90).strftime("%d-%b")),
        ["2:1", "0:0", "1:3"],
        ["1.10.2", "2.0.1", "10.4.11"],
    ],
)
def test_what_only_starts_like_an_amount_is_a_category(cells):
    assert contents(profiled_file(pd.DataFrame({"a": cells * 3, "b": 1})))["a"] == cells * 3


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024/01/13 09:00:00 AM GMT+2", "2024-01-13 07:00"),
        ("2024-01-13 09:00 UTC-05:30", "2024-01-13 14:30"),
        ("2024-01-13 09:00:00 EST", "2024-01-13 14:00"),
        ("2024-07-13 09:00 Europe/Oslo", "2024-07-13 07:00"),
        ("2024-07-13T09:00+02:00[Europe/Oslo]", "2024-07-13 07:00"),
        ("2024-01-13T09:00:00.250Z", "2024-01-13 09:00:00.25"),
        ("Sat Jan 13 09:00:00 CET 2024", "2024-01-13 08:00"),
        ("Sat, 13 Jan 2024 09:00:00 +0100", "2024-01-13 08:00"),
        ("Sat Jan 13 2024 09:00:00 GMT+0100 (Central European Time)", "2024-01-13 08:00"),
        ("13/Jan/2024:09:00:00 -0700", "2024-01-13 16:00"),
        ("January 13th, 2024 at 12:30 am", "2024-01-13 00:30"),
        ("13JAN2024", "2024-01-13"),
        ("20240113T090000Z", "2024-01-13 09:00"),
        ("2024年1月13日", "2024-01-13"),
        ("Jan-20", "2020-01-01"),
        ("20-Feb", "2020-02-01"),
        ("2020 Sept", "2020-09-01"),
        ("2020M01", "2020-01-01"),
        ("2020年03月", "2020-03-01"),
        ("Q3 2020", "2020-07-01"),
        ("2023-W01", "2023-01-02"),
        ("2023-01-02/2023-01-08", "2023-01-02"),
    ],
)
def test_a_date_or_a_period_is_its_first_moment_in_utc(cell, moment):
    profiled = column([cell, None])
    assert profiled.values[0] == pd.Timestamp(moment).timestamp()


def days(spelling, start="2021-01-01", step="37h"):
    moments = pd.date_range(start, periods=300, freq=step)
    seconds = moments.as_unit("s").asi8
    ticks = {"s": 1, "ms": 10**3, "ns": 10**9}
    return (seconds * ticks[spelling] if spelling in ticks else moments.strftime(spelling)), seconds


@pytest.mark.parametrize(
    ("spelling", "step"),
    [
        ("%Y%m%d", "D"),
        ("%Y%m", "MS"),
        ("%Y%m%d%H", "h"),
        ("%Y%m%d%H%M%S", "3607s"),
        ("s", "3607s"),
        ("ms", "3607s"),
        ("ns", "3607s"),
    ],
)
def test_dates_written_as_numbers_are_dates_and_reach_the_audit(spelling, step):
    cells, seconds = days(spelling, step=step)
    frame = pd.DataFrame({"a": np.asarray(cells, dtype=np.int64), "y": X})
    data = dataset(frame, "y")
    assert data.rows.values[:, 0].tolist() == seconds.tolist()
    found = {finding.kind: finding for finding in data.findings}
    assert found.keys() == {"time_order", "later_rows", "dates"}
    assert dataset(frame, "y", **undone(found["dates"])).schema.columns[0].kind == "numeric"
    iso = pd.Timestamp(seconds[5], unit="s").isoformat()
    again = data.schema.encode({"a": [iso, int(seconds[5]), str(frame.a[5])]})
    assert again.values[:, 0].tolist() == [seconds[5]] * 3


@pytest.mark.parametrize(
    ("name", "low", "high", "kind"),
    [
        ("pay_to_date", 40_000, 45_000, "numeric"),
        ("date_fee", 30_000, 59_000, "numeric"),
        ("revenue", 1.3e9, 1.7e9, "numeric"),
        ("revenue_per_month", 1.3e9, 1.7e9, "numeric"),
        ("budget", 20_200_000, 20_250_000, "numeric"),
        ("order_date", 43_000, 45_900, "datetime"),
        ("created_at", 1.3e9, 1.7e9, "datetime"),
        ("paid", 100, 500, "numeric"),
        ("price_index", 100, 500, "numeric"),
        ("key_rate", 100, 500, "numeric"),
        ("orderId", 100, 500, "id"),
    ],
)
def test_a_name_alone_neither_retypes_nor_drops_a_column(name, low, high, kind):
    values = np.random.default_rng(0).permutation(np.linspace(low, high, 300).astype(int))
    assert column(values, name).kind == kind


@pytest.mark.parametrize(("first", "last"), [(-92, -23), (-98, -2), (-3, 12), (1, 25), (-9, 0)])
@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%d-%b-%y"])
def test_two_digit_years_are_past_unless_they_go_on_from_today(first, last, spelling):
    years = datetime.now().year + np.arange(first, last + 1)
    moments = pd.to_datetime([f"{year}-03-25" for year in years])
    frame = pd.DataFrame({"a": moments.strftime(spelling), "y": X[: len(years)]})
    data = dataset(frame, "y")
    assert data.rows.values[:, 0].tolist() == [moment.timestamp() for moment in moments]
    for row in (0, len(years) - 1):
        assert data.schema.encode({"a": [frame.a[row]]}).values[0, 0] == moments[row].timestamp()
    [finding] = [finding for finding in data.findings if finding.kind == "century"]
    assert f"{years[0]} to {years[-1]}" in finding.message
    other = dataset(frame, "y", **undone(finding)).rows.values[0, 0]
    assert abs(other - moments[0].timestamp()) > 3e9


@pytest.mark.parametrize("rows", [50, 600, 20_000])
def test_codes_keep_their_zeros_however_long_the_file_and_however_late_they_come(rows):
    cells = [str(10_001 + row % 7) for row in range(rows - 1)] + ["02134"]
    assert column(cells).categories.levels[-1] == "02134"


def test_one_cell_in_another_unit_is_a_stray_word():
    profiled = column([*(f"{n}.5 kg" for n in range(40)), "3 bags"])
    assert (profiled.values[7], profiled.missing.sum()) == (7.5, 1)


@pytest.mark.parametrize("stray", ["45000-50000", "c. 41900", "1.8 m", "5 tbd", "12:30"])
def test_one_odd_cell_among_amounts_is_a_stray_word(stray):
    profiled = column([*(str(60_000 + 137 * (n % 50)) for n in range(199)), stray], target="a")
    assert (profiled.kind, profiled.missing.sum(), profiled.style.unit) == ("numeric", 1, "")


def test_a_value_far_beyond_training_s_is_read_as_the_others_are():
    frame = pd.DataFrame({"a": [f"{100 * n:,}" for n in range(300)], "y": X})
    rows = dataset(frame, "y").schema.encode({"a": ["450,000", "1,200"]})
    assert rows.values[:, 0].tolist() == [450_000, 1200]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (pa.array([Decimal(n % 30) for n in range(300)], pa.decimal128(38, 0)), "numeric"),
        (pa.array([str(n % 30) for n in range(300)]).dictionary_encode(), "numeric"),
        (pa.array([{"b": n % 30} for n in range(300)]), "numeric"),
        (pa.array([b"abc", b"de"] * 150), "categorical"),
    ],
    ids=["decimal", "dictionary", "struct", "bytes"],
)
def test_a_frame_of_arrow_s_types_is_read(cells, kind):
    frame = pa.table({"a": cells, "y": X}).to_pandas(types_mapper=pd.ArrowDtype)
    data = dataset(frame, "y")
    assert data.schema.columns[0].kind == kind
    assert (
        data.schema.encode(data.schema.select(frame)).values.tolist() == data.rows.values.tolist()
    )


def test_one_padded_cell_does_not_make_codes_of_amounts():
    assert column([*map(str, range(0, 9000, 7)), "007"]).values[-1] == 7


def test_postal_codes_with_a_few_long_ones_are_categories():
    cells = [str(10_001 + row % 40) for row in range(297)] + ["12345-6789", "10001-0001", "K1A 0B1"]
    schema = dataset(pd.DataFrame({"zip": cells, "y": X}), "y").schema
    assert schema.encode({"zip": ["54321-9876"]}).values[0, 0] == schema.columns[0].unseen


def test_postal_codes_that_hardly_repeat_keep_their_order_and_take_new_long_ones():
    cells = [str(10_001 + 211 * row) for row in range(299)] + ["12345-6789"]
    schema = dataset(pd.DataFrame({"zip": cells, "y": X}), "y").schema
    values = schema.encode({"zip": ["20000", "54321-9876"]}).values[:, 0]
    np.testing.assert_array_equal(values, [20_000, np.nan])


def test_only_a_column_that_had_stray_words_takes_new_ones():
    frame = pd.DataFrame({"clean": X.round(2), "lab": ["<0.1", *X[1:].round(3)], "y": X[::-1]})
    data = dataset(frame, "y")
    assert "('<0.1'; first in rows 1)" in data.findings[-1].message
    rows = data.schema.encode({"clean": [1], "lab": ["<0.2"]})
    assert np.isnan(rows.values[0, 1])
    assert rows.strays == {"lab": 1}
    with pytest.raises(InputError, match=r"'clean', row 1: '<0\.2' is not a number"):
        data.schema.encode({"clean": ["<0.2"], "lab": [1]})


@pytest.mark.parametrize("where", ["a", "b"])
@pytest.mark.parametrize("rows", [20, 600])
def test_one_stray_cell_multiplies_nothing(where, rows):
    frame = pd.DataFrame({"a": [f"{12 + n}.345" for n in range(rows)], "b": "3"})
    frame.loc[7, where] = "1,2"
    assert contents(profiled_file(frame))["a"][0] == 12.345


def test_other_columns_decide_a_comma_and_only_cast_doubt_on_a_point():
    frame = pd.DataFrame({"a": ["1,234", "5,678"] * 3, "b": [f"{n},5" for n in range(6)]})
    assert contents(profiled_file(frame))["a"][0] == 1.234
    with pytest.raises(InputError, match=r"data\.decimal"):
        profiled_file(frame.assign(a="1.234"))
    assert contents(profiled_file(frame.assign(a="1.234"), ignore=["b"]))["a"][0] == 1.234


@pytest.mark.parametrize(("low", "high", "value"), [(1, 3000, 1234), (1, 50, 1.234)])
def test_in_new_rows_training_s_range_settles_that_doubt(low, high, value):
    frame = pd.DataFrame({"a": np.linspace(low, high, 300), "b": X, "y": X[::-1]})
    cells = {"a": ["1.234"] * 3, "b": ["0,5", "1,5", "2,5"]}
    assert dataset(frame, "y").schema.encode(cells).values[0].tolist() == [value, 0.5]


def test_numbers_that_may_be_a_spreadsheet_s_days_are_named():
    cells = 45_000 + np.arange(30) * 7.25
    [finding] = column(cells, "shipped").findings
    assert column(cells, "shipped", **undone(finding)["data"]).values[1] == 1679464800


def test_each_column_keeps_the_notation_of_its_own_training():
    moments = pd.date_range("2026-01-01", periods=300)
    frame = pd.DataFrame({"a": moments.strftime("%d/%m/%Y"), "b": moments.strftime("%m/%d/%Y")})
    schema = dataset(frame.assign(y=X), "y").schema
    values = schema.encode({"a": ["03/04/2026"], "b": ["03/04/2026"]}).values[0]
    assert pd.to_datetime(values, unit="s").month.tolist() == [4, 3]


BIG = 1_234_567_890_123_456_700


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.jsonl"])
def test_long_whole_numbers_are_exact_as_categories_and_classes(name):
    codes = [None if row % 11 == 0 else BIG + row % 3 for row in range(99)]
    frame = pd.DataFrame({"shop": codes, "label": codes[::-1]}, dtype="Int64").assign(x=X[:99])
    if name.endswith("jsonl"):
        frame.astype(object).to_json(name, orient="records", lines=True)
    else:
        (frame.to_csv if name.endswith("csv") else frame.to_parquet)(name, index=False)
    read = contents(profiled_file(None, name, target="label"))
    assert read["shop"] == read["label"][::-1] == [str(code or "") for code in codes]


@pytest.mark.parametrize("task", [None, "regression"])
def test_a_target_of_16_digits_is_an_amount(task):
    y = (2e15 + X * 1e14).astype(np.int64)
    data = dataset(pd.DataFrame({"x": X, "y": y.astype(str)}), "y", task=task)
    assert (data.task, data.y.astype(np.int64).tolist()) == ("regression", y.tolist())


@pytest.mark.parametrize(
    "classes",
    [
        ["01", "02", "10"],
        ["1 star", "2 stars", "3 stars"],
        ["08:00", "12:00"],
        ["Jan-20", "Feb-20"],
    ],
)
def test_classes_that_look_like_values_keep_their_spelling(classes):
    labels = np.resize(classes, 600)
    data = dataset(pd.DataFrame({"x": np.resize(X, 600), "y": labels}), "y")
    assert data.target.classes[data.y].tolist() == labels.tolist()


def test_a_far_value_stays_in_the_target_and_is_named():
    frame = pd.DataFrame(
        {name: np.roll(np.r_[X[:280], [-100] * 20], n) for n, name in enumerate("abcy")}
    )
    data = dataset(frame, "y")
    assert data.y.tolist() == frame.y.tolist()
    assert np.isnan(data.rows.values).sum() == 60
    [finding] = [f for f in data.findings if f.kind == "marker" and not f.handled]
    assert len(dataset(frame, "y", **undone(finding)).y) == 280


def classes_of(spellings, signal):
    """`signal` is how far each spelling moves the feature."""
    which = np.arange(300) % len(spellings)
    frame = pd.DataFrame({"x": X + np.array(signal)[which], "y": np.array(spellings)[which]})
    data = dataset(frame, "y")
    return data, frame, [finding for finding in data.findings if finding.kind == "spellings"]


@pytest.mark.parametrize(
    ("spellings", "signal", "count"),
    [
        (["AA", "Aa", "BB"], [0, 3, 6], 3),
        (["AA", "Aa", "BB"], [0, 0, 0], 3),
        (["Polish", "polish", "wax", "WAX"], [0, 3, 6, 6], 3),
        (["Gold", "gold", " GOLD", "silver"], [0, 0, 0, 0], 2),
        (["OK", "ok", "bad"], [0, 0, 3], 2),
        (["Yes", "Y", "TRUE", "1", "No", "N", "FALSE", "0"], [0, 1, 2, 3] * 2, 2),
    ],
)
def test_spellings_are_one_class_only_where_the_data_shows_it(spellings, signal, count):
    data, frame, findings = classes_of(spellings, signal)
    assert len(data.target.classes) == count
    assert data.target.encode(frame.y, None).tolist() == data.y.tolist()
    for finding in findings:
        other = len(dataset(frame, "y", **undone(finding)).target.classes)
        assert other == len(spellings) if finding.handled else other < count
    assert any(repr(spellings[1]) in finding.message for finding in findings)


def test_single_letters_are_not_taken_for_yes_and_no():
    assert classes_of(["T", "F", "N"], [0, 0, 0])[0].target.labels == ["F", "N", "T"]


def test_rows_with_a_word_for_no_class_are_named_and_can_be_kept():
    frame = pd.DataFrame({"x": X, "y": np.resize(["a", "b", "?"], 300)})
    [finding] = dataset(frame, "y").findings
    assert "100 rows that have no target (first in rows 3, 6," in finding.message
    assert dataset(frame, "y", **undone(finding)).target.labels == ["a", "b", "unknown"]
