import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepwright.config.loading import load_pipeline
from sweepwright.core.errors import InputError
from sweepwright.data import files, limits
from sweepwright.data.notation import Notation
from sweepwright.data.parsing import read_dates, read_numbers
from sweepwright.data.survey import survey_file

CLEAN = "town,price,day\nMünchen,1234.5,2026-01-03\nNA,12,2026-01-25\nNone,-0.25,2026-02-01\n"


def surveyed(content, name="t.csv", **data):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return survey_file(load_pipeline({"data": {"path": name} | data}))


def contents(survey):
    return {
        name: typed.categories.spellings_by_code[typed.values].tolist()
        if typed.categories
        else typed.values.tolist()
        for name, typed in survey.columns.items()
    }


EXPECTED = {
    "town": ["München", "NA", "None"],
    "price": [1234.5, 12, -0.25],
    "day": [1767398400, 1769299200, 1769904000],
}
VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": "town;price;day\nMünchen;1.234,50;03.01.2026\n"
    "NA;12;25.01.2026\nNone;-0,25;01.02.2026\n",
    "tabs": CLEAN.replace(",", "\t"),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "title": "Prices, by town\nExported on 2026-03-01\n\n" + CLEAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n").replace("NA,", ",,,,\n\nNA,") + ",,,,\n",
    "footer": CLEAN + "Total,1246.25,\n\nSource: our own books\n",
    "repeated header": CLEAN.replace("NA,", "town,price,day\nNA,"),
    "units": CLEAN.replace("day\n", "day\n,$,\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "full-width digits": CLEAN.replace(",12,", ",１２,"),
    "spaces": CLEAN.replace(",", " , "),
    "money": CLEAN.replace("1234.5", '"$1,234.50"')
    .replace(",12,", ",$12,")
    .replace("-0.25", "($0.25)"),
    "percent": CLEAN.replace("1234.5", "1234.5%")
    .replace(",12,", ",12%,")
    .replace("-0.25", "−0.25%"),
    "month first": CLEAN.replace("2026-01-03", "1/3/26")
    .replace("2026-01-25", "1/25/26")
    .replace("2026-02-01", "2/1/26"),
    "month names": CLEAN.replace("2026-01-03", "3 Jan 2026").replace(
        "2026-01-25", '"January 25, 2026"'
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(name):
    assert contents(surveyed(VARIANTS[name])) == EXPECTED


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.zip", "t.parquet", "t.xlsx", "t.jsonl"])
def test_every_format_gives_the_same_table_and_keeps_leading_zeros(name):
    frame = pd.DataFrame(
        EXPECTED
        | {"day": ["2026-01-03", "2026-01-25", "2026-02-01"], "code": ["00123", "45678", "00123"]}
    )
    if name.endswith("parquet"):
        frame.astype({"day": "datetime64[s]"}).to_parquet(name)
    elif name.endswith("xlsx"):
        frame.astype({"day": "datetime64[s]"}).to_excel(name, index=False, startrow=2)
    elif name.endswith("jsonl"):
        frame.to_json(name, orient="records", lines=True)
    else:
        frame.to_csv(name, index=False)
    assert contents(surveyed(None, name)) == EXPECTED | {"code": ["00123", "45678", "00123"]}


@pytest.mark.parametrize(
    ("content", "message", "setting"),
    [
        ("d,x\n01/02/2026,1\n03/04/2026,2\n", "'d'.*data.date_order", {"date_order": "day_first"}),
        ("a;b\n1,234;x\n5,678;y\n", "'a'.*data.decimal", {"decimal": ","}),
        ("a,b,a\n1,2,3\n4,5,6\n", "1 and 3.*'a'.*data.names", {"names": ["a", "b", "c"]}),
        ("3,1.5,?\n1,2.5,7\n2,3.5,8\n", "no header.*data.header=false", {"header": False}),
        (
            "d,x\n13/02/2026,1\n02/13/2026,2\n14/02/2026,2\n",
            "'d', row 2.*data.date_order",
            {"types": {"d": "categorical"}},
        ),
    ],
)
def test_what_the_file_cannot_decide_names_the_setting_that_does(content, message, setting):
    with pytest.raises(InputError, match=message):
        surveyed(content)
    assert len(surveyed(content, **setting).frame) >= 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has more cells"),
        ("a,b\n1,2,9\n3,4,5\n", "Line 2 has more cells"),
        ("a,b\n" + "1,2\n" * 40_000 + "1,2,3,4,5\n", "Line 40002 has more cells"),
        ('a,b\n1,"2\n3,4\n', "never closed"),
        ("a,b\n1," + "x" * 200_000 + "\n", "limit of 100,000 characters"),
        (",".join(f"c{i}" for i in range(20_001)) + "\n1\n", "limit of 20,000"),
        (bytes(range(256)) * 10, "encoding"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        surveyed(content)


def test_too_many_rows_are_refused_before_parsing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="limit of 1,000 rows"):
        surveyed(gzip.compress(b"a,b\n" + b'1,"\n' * 5000), "t.csv.gz")


def test_a_last_row_with_only_its_first_cell_is_no_footer():
    assert len(surveyed(CLEAN + "New York,,\n").frame) == 4


def test_a_frequent_word_among_amounts_is_a_gap():
    column = surveyed("a,b\n" + "".join(f"{n}.5,x\nunknown,y\n" for n in range(40))).columns["a"]
    assert (column.kind, column.gaps.sum()) == ("numeric", 40)


def test_numbers_as_column_names_are_a_header():
    assert list(surveyed("0,1,2\n5.5,1,7\n2.5,3,1\n").columns) == ["0", "1", "2"]


def test_late_rows_decide_the_date_order_and_the_encoding(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_CELLS", 30_000)
    survey = surveyed(
        ("day,town\n" + "01/12/2017,Oslo\n" * 150_000 + "13/12/2017,Tromsø\n").encode("cp1252")
    )
    assert survey.columns["day"].values[0] == pd.Timestamp("2017-12-01").timestamp()
    assert survey.columns["town"].categories.levels == ["Oslo", "Tromsø"]


@given(
    st.lists(st.integers(-(10**7), 10**7), max_size=20), st.integers(1, 5), st.sampled_from(".,")
)
def test_any_count_of_decimals_survives_once_a_cell_shows_the_mark(digits, decimals, mark):
    cells = [f"{number / 10**decimals:.{decimals}f}" for number in [583 % 10**decimals, *digits]]
    read = read_numbers(
        "x", [cell.replace(".", mark) for cell in cells], Notation(usual_decimal=None)
    )
    assert read.values.tolist() == list(map(float, cells))


def test_column_kinds():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "row": range(1, 61),
            "ref": [f"A-{n}" for n in generator.permutation(60)],
            "charge": [" ", "oops", *generator.random(58).round(4).astype(str)],
            "note": [f"called about order {n} today" for n in range(60)],
            "clock": [f"{n % 24}.{n // 24 * 15:02}.00" for n in range(30)] * 2,
            "same": "x",
            "nothing": "",
            "flag": [True, False] * 30,
        }
    )
    columns = surveyed(frame.to_csv(index=False)).columns
    assert [typed.kind for typed in columns.values()] == [
        "id",
        "id",
        "numeric",
        "text",
        "categorical",
        "constant",
        "empty",
        "categorical",
    ]
    assert columns["charge"].gaps.sum() == 2


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=50),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_any_amount_survives_any_notation(cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert read_numbers("x", cells, Notation()).values.tolist() == [
        amount / 100 for amount in cents
    ]


@given(
    st.lists(st.datetimes(pd.Timestamp("1970"), pd.Timestamp("2059")), max_size=40),
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M",
            "%d/%m/%Y %H:%M",
            "%m/%d/%y %I:%M %p",
            "%d %b %Y %H:%M",
            "%Y/%m/%d %H:%M",
        ]
    ),
)
def test_any_time_survives_any_spelling(moments, spelling):
    moments = pd.DatetimeIndex([*moments, "2020-12-31"]).floor("min")
    assert read_dates("x", list(moments.strftime(spelling)), Notation()).values.tolist() == [
        m.timestamp() for m in moments
    ]
