import gzip
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from support import contents, in_small_blocks, profiled_file

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import InputError
from sweepwright.data import limits
from sweepwright.data.parse_options import ParseOptions, Style
from sweepwright.data.parsing import read_column

CLEAN = "town,price,day\nMünchen,1234.5,2026-01-03\nNA,12,2026-01-25\nNone,-0.25,2026-02-01\n"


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
    assert contents(profiled_file(VARIANTS[name])) == EXPECTED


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
    assert contents(profiled_file(None, name)) == EXPECTED | {"code": ["00123", "45678", "00123"]}


@pytest.mark.parametrize(
    ("content", "message", "setting"),
    [
        ("d,x\n01/02/2026,1\n03/04/2026,2\n", "'d'.*data.date_order", {"date_order": "day_first"}),
        ("a;b\n1,234;x\n5,678;y\n", "'a'.*data.decimal", {"decimal": ","}),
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
        profiled_file(content)
    assert len(profiled_file(content, **setting).kept) >= 2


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
        ('a,b\n1,"5 inch\n2,x\n3,"y" z\n', "Line 2 has a quote that is never closed"),
        (bytes(range(256)) * 10, "encoding"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        profiled_file(content)


def test_a_broken_line_of_json_is_named():
    with pytest.raises(InputError, match="line 3 is not JSON"):
        profiled_file('{"a": 1}\n\n{"a": 2,}\n', "t.jsonl")


def test_too_many_rows_are_refused_before_parsing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="limit of 1,000 rows"):
        profiled_file(gzip.compress(b"a,b\n" + b'1,"\n' * 5000), "t.csv.gz")


def test_a_last_row_with_only_its_first_cell_is_no_footer():
    assert len(profiled_file(CLEAN + "New York,,\n").kept) == 4


def test_a_frequent_word_among_amounts_is_a_gap():
    column = profiled_file("a,b\n" + "".join(f"{n}.5,x\nunknown,y\n" for n in range(40))).columns[
        "a"
    ]
    assert (column.kind, column.missing.sum()) == ("numeric", 40)


def test_numbers_as_column_names_are_a_header():
    assert list(profiled_file("0,1,2\n5.5,1,7\n2.5,3,1\n").columns) == ["0", "1", "2"]


def test_late_rows_decide_the_date_order_and_the_encoding(monkeypatch):
    in_small_blocks(monkeypatch, 100_000)
    profile = profiled_file(
        ("day,town\n" + "01/12/2017,Oslo\n" * 150_000 + "13/12/2017,Tromsø\n").encode("cp1252")
    )
    assert profile.columns["day"].values[0] == pd.Timestamp("2017-12-01").timestamp()
    assert profile.columns["town"].categories.levels == ["Oslo", "Tromsø"]


@given(
    st.lists(st.integers(-(10**7), 10**7), max_size=20), st.integers(1, 5), st.sampled_from(".,")
)
def test_any_count_of_decimals_survives_once_a_cell_shows_the_mark(digits, decimals, mark):
    cells = [f"{number / 10**decimals:.{decimals}f}" for number in [583 % 10**decimals, *digits]]
    read = read_column(
        [cell.replace(".", mark) for cell in cells],
        Style("x", "numeric"),
        ParseOptions(separator=";"),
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
    columns = profiled_file(frame.to_csv(index=False)).columns
    assert [column.kind for column in columns.values()] == [
        "id",
        "id",
        "numeric",
        "text",
        "numeric",
        "constant",
        "empty",
        "categorical",
    ]
    assert columns["charge"].missing.sum() == 2


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=50),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_any_amount_survives_any_notation(cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert read_column(cells, Style("x", "numeric"), ParseOptions()).values.tolist() == [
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
    assert read_column(
        list(moments.strftime(spelling)),
        Style("x", "datetime"),
        ParseOptions(Reading(last_year=2059)),
    ).values.tolist() == [m.timestamp() for m in moments]


def findings(profile):
    return {finding.kind: finding for finding in profile.findings}


@pytest.mark.parametrize(
    ("name", "lines", "undo"),
    [
        (
            "footer",
            ["line 5 ('Total, 1246.25')", "line 7 ('Source: our own"],
            "detect_notes: false",
        ),
        ("repeated header", ["line 3 ('town, price, day')"], "detect_notes: false"),
        ("units", ["Line 2 ('$')"], "detect_notes: false"),
        ("title", ["line 4, below 'Prices, by town'"], "skip_rows: 0"),
    ],
)
def test_a_line_that_training_skips_is_named_with_the_way_to_keep_it(name, lines, undo):
    finding = findings(profiled_file(VARIANTS[name]))["skipped_rows"]
    assert all(line in finding.message for line in lines)
    assert undo in finding.fix
    if name != "title":
        assert len(profiled_file(VARIANTS[name], detect_notes=False).kept) > 3


def test_a_last_row_named_total_is_data_unless_it_holds_a_sum():
    assert len(profiled_file("brand,litres\nShell,10.5\nBP,20.5\nTotal,12.5\n").kept) == 3
    assert len(profiled_file("brand,litres\nTotal,10.5\nBP,20.5\nTotal,31\n").kept) == 2
    assert len(profiled_file("brand,litres\nShell,10.5\nBP,20.5\nTotal,900\n").kept) == 2


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1251", ["да", "нет"]), ("gbk", ["男", "女"]), ("cp949", ["서울", "부산"])],
)
def test_text_in_another_script_s_encoding_is_never_garbled(encoding, words):
    content = ("n,word\n" + "".join(f"{n},{words[n % 2]}\n" for n in range(50))).encode(encoding)
    with pytest.raises(InputError, match=r"data\.encoding"):
        profiled_file(content)
    assert contents(profiled_file(content, encoding=encoding))["word"][:2] == words


@pytest.mark.parametrize("word", ["°C", "€€€", "ação", "“it’s” – ok", "Jyväskylä", "à"])
def test_western_text_is_read_and_the_guess_is_named(word):
    profile = profiled_file(f"n,word\n1,{word}\n2,plain\n".encode("cp1252"))
    assert contents(profile)["word"][0] == word
    assert "data.encoding" in findings(profile)["encoding"].message


def test_columns_of_one_name_are_told_apart_unless_a_setting_means_one():
    content = "balance,currency,amount,currency\n1,EUR,2,USD\n3,NOK,4,SEK\n"
    assert contents(profiled_file(content))["currency.1"] == ["USD", "SEK"]
    with pytest.raises(InputError, match=r"Several columns are named 'currency'.*data\.names"):
        profiled_file(content, target="currency")


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("shop,money,,\n,cost,sales,tax", ["shop", "money cost", "money sales", "money tax"]),
        (",2025,,2026\nshop,cost,tax,cost", ["shop", "2025 cost", "2025 tax", "2026 cost"]),
        ("shop,sales,,tax\n,2025,2026,", ["shop", "sales 2025", "sales 2026", "tax"]),
        ("who,what,,\nshop,cost,sales,tax", ["shop", "cost", "sales", "tax"]),
    ],
)
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_heading_over_several_columns_joins_their_names(head, names, name):
    content = head + "\n" + "".join(f"s{n % 3},{n}.5,{2 * n},{7 * n}\n" for n in range(9))
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        for line in content.splitlines():
            book.active.append([cell or None for cell in line.split(",")])
        book.save(name)
    profile = profiled_file(content if name.endswith("csv") else None, name)
    assert (list(profile.columns), len(profile.kept)) == (names, 9)


def test_a_line_of_export_details_is_no_heading():
    assert list(profiled_file("Exported by,Bob\n,a,b,c\n0,1,2,3\n1,4,5,6\n").columns)[1:] == [
        *"abc"
    ]


def test_a_parquet_folder_s_parts_may_differ():
    Path("t").mkdir()
    parquet.write_table(pa.table({"a": [1], "b": [None]}), "t/1.parquet")
    parquet.write_table(pa.table({"a": [2.5], "b": ["x"], "c": ["y"]}), "t/2.parquet")
    assert contents(profiled_file(None, "t")) == {"a": [1, 2.5], "b": ["", "x"], "c": ["", "y"]}


def test_json_with_half_an_emoji_is_read_and_with_no_names_is_refused():
    assert len(profiled_file('{"a": "x"}\n' * 60 + '{"a": "\\ud83d"}\n', "t.jsonl").kept) == 61
    with pytest.raises(InputError, match="no rows of data"):
        profiled_file("{}\n{}\n", "t.jsonl")


def test_a_workbook_is_read_as_its_user_sees_it():
    book = openpyxl.Workbook()
    sheet, hidden = book.active, book.create_sheet("lookup")
    hidden.sheet_state = "hidden"
    for n in range(50):
        hidden.append([n] * 9)
    for row in ([], [None, "Sales"], [], [None, "region", "sales", "note"]):
        sheet.append(row)
    for n, region in enumerate(["north", None, None, "south", None, None]):
        sheet.append([None, region, 10 * n, "x"])
    for cells in ("B2:D2", "B5:B7", "B8:B9"):
        sheet.merge_cells(cells)
    book.save("t.xlsx")
    assert contents(profiled_file(None, "t.xlsx"))["region"] == [
        *["north"] * 3,
        "south",
        "south",
        "",
    ]
    assert len(profiled_file(None, "t.xlsx", sheet="lookup", header=False).kept) == 50


def test_a_zip_from_macos_holds_one_table():
    with zipfile.ZipFile("t.csv.zip", "w") as archive:
        archive.writestr("export/", "")
        archive.writestr("export/t.csv", CLEAN)
        archive.writestr("__MACOSX/export/._t.csv", b"\0\5\x16\7")
    assert contents(profiled_file(None, "t.csv.zip")) == EXPECTED
    with zipfile.ZipFile("t.csv.zip", "a") as archive:
        archive.writestr("other.csv", CLEAN)
    with pytest.raises(InputError, match="holds 2 files"):
        profiled_file(None, "t.csv.zip")


def test_a_parquet_folder_as_spark_writes_it():
    ends = pa.array(np.array(["2026-01-03", "9999-12-31", "2026-01-05"], dtype="datetime64[us]"))
    table = pa.table({"zip": ["02134", "02134", "10001"], "ends": ends})
    parquet.write_to_dataset(table, "t", ["zip"], use_deprecated_int96_timestamps=True)
    Path("t/_SUCCESS").touch()
    read = contents(profiled_file(None, "t", detect_markers=False))
    assert read == {
        "ends": [1767398400, 253402214400, 1767571200],
        "zip": ["02134", "02134", "10001"],
    }


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl"])
def test_records_and_vectors_are_spread_and_other_nesting_is_left_out(name):
    frame = pd.DataFrame(
        {
            "place": [{"at": {"lat": 1.5}, "town": "a"}, None, {"at": {"lat": 2.5}, "town": "b"}],
            "vector": [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]],
            "tags": [["a"], [], ["a", "b"]],
        }
    )
    left_out = ["tags"]
    if name.endswith("parquet"):
        frame.assign(key=[b"\xff\1", b"\xfe\2", None], word=[b"x", b"y", b"x"]).to_parquet(name)
        left_out.append("key")
    else:
        frame.to_json(name, orient="records", lines=True)
    profile = profiled_file(None, name)
    values = {column.name: column.values.tolist() for column in profile.features}
    assert values["place.at.lat"][::2] == [1.5, 2.5]
    assert (values["vector.1"], values["place.town"]) == ([2, 4, 6], [1, 0, 2])
    assert [f.column for f in profile.findings if f.kind == "nested"] == left_out
