"""Made-up tables with every kind of column, as values and as someone would type them."""

import json
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

NO_END = date(9999, 12, 31)
BIG = 1_234_567_890_123_456_700
FILES = ["new.csv", "new.parquet", "new.xlsx", "new.jsonl"]
NOTATIONS = [
    {"separator": ",", "decimal": ".", "day": "%m/%d/%Y", "time": "%Y-%m-%d %H:%M:%S"},
    {"separator": ";", "decimal": ",", "day": "%d.%m.%Y", "time": "%d.%m.%Y %H:%M:%S GMT"},
    {"separator": "\t", "decimal": ".", "day": "%d-%b-%y", "time": "%b %d, %Y %I:%M:%S %p"},
]


def values(rows, seed):
    """Each column as a list of Python values, with None in a twelfth of its rows."""
    generator = np.random.default_rng(seed)

    def whole(low, high):
        return generator.integers(low, high, rows).tolist()

    columns = {
        "number": generator.normal(size=rows).round(6).tolist(),
        "three decimals": [n / 1000 for n in whole(1000, 90_000)],
        "count": whole(0, 50),
        "money": [n / 100 for n in whole(1, 10**6)],
        "share": whole(1, 100),
        "weight": [n / 10 for n in whole(400, 1200)],
        "views": [n * 100 for n in whole(10, 9000)],
        "colour": [["red", "NA", "None", "blå"][n] for n in whole(0, 4)],
        "flag": [bool(n) for n in whole(0, 2)],
        "zip": [f"{n * 997:05}" for n in whole(1, 20)],
        "account": [BIG + n for n in whole(0, 4)],
        "day": [date(2020, 1, 1) + timedelta(n) for n in whole(0, 1500)],
        "ends": [NO_END if n < 200 else date(2024, 1, 1) + timedelta(n) for n in whole(0, 1500)],
        "moment": [datetime(2021, 1, 1) + timedelta(0, n) for n in whole(0, 10**8)],
        "compact": [int(f"{date(2020, 1, 1) + timedelta(n):%Y%m%d}") for n in whole(0, 1500)],
        "created_at": whole(1_500_000_000, 1_700_000_000),
        "week": [pd.Period("2022-01-03", "W") + n for n in whole(0, 100)],
        "opens": [time(n // 60, n % 60) for n in whole(0, 1440)],
        "took": [timedelta(0, n) for n in whole(1, 80_000)],
        "review": [
            " ".join(generator.choice(["fine,", "late", "box", "a", "great", "the", '"ok"'], 6))
            for _ in range(rows)
        ],
    }
    return {
        name: [
            None if gap else cell
            for cell, gap in zip(cells, whole(0, 12) == np.zeros(rows), strict=True)
        ]
        for name, cells in columns.items()
    }


def target(columns):
    """An amount that every column bears on."""
    ranks = [pd.Series(cells, dtype=object).dropna().rank(pct=True) for cells in columns.values()]
    return pd.concat(ranks, axis=1).sort_index().fillna(0.5).sum(axis=1).round(5).tolist()


def column(columns, parse_options):
    """The cells as text."""
    marks = str.maketrans(".,", ",." if parse_options["decimal"] == "," else ".,")
    spellings = {
        "three decimals": lambda v: f"{v:.3f}".translate(marks),
        "money": lambda v: f"${v:,.2f}".translate(marks),
        "share": lambda v: f"{v}%",
        "weight": lambda v: f"{v} kg".translate(marks),
        "views": lambda v: f"{v / 1000:g}K".translate(marks),
        "day": lambda v: v.strftime(parse_options["day"]),
        "moment": lambda v: v.strftime(parse_options["time"]),
        "opens": lambda v: f"{v:%H:%M}",
    }

    def plain(value):
        return repr(value).translate(marks) if isinstance(value, float) else str(value)

    return {
        name: [None if cell is None else spellings.get(name, plain)(cell) for cell in cells]
        for name, cells in columns.items()
    }


def frame_of(columns):
    """With the types that pandas has for them."""
    types = {"count": "Int64", "account": "Int64", "flag": "boolean", "week": "period[W]"}
    types |= {"day": "datetime64[s]", "colour": "category"}
    return pd.DataFrame({n: pd.Series(cells, dtype=types.get(n)) for n, cells in columns.items()})


def records(columns):
    """As a program would send them."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return json.loads(json.dumps(rows, default=str))


def write(columns, name, parse_options):
    if name.endswith("csv"):
        frame = pd.DataFrame(column(columns, parse_options))
        frame.to_csv(name, sep=parse_options["separator"], index=False)
    elif name.endswith("parquet"):
        frame_of(columns).to_parquet(name)
    elif name.endswith("jsonl"):
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in records(columns)))
    else:
        _write_workbook(columns, name)
    return name


def _write_workbook(columns, name):
    def cell(column, value):
        if value is not None and column in ("account", "week"):  # a sheet has no such types
            return str(value)
        return value / 100 if value and column == "share" else value

    book = openpyxl.Workbook()
    book.active.append(list(columns))
    for row in zip(*columns.values(), strict=True):
        book.active.append([cell(*pair) for pair in zip(columns, row, strict=True)])
    for share in list(book.active.columns)[list(columns).index("share")]:
        share.number_format = "0%"
    book.save(name)


def rows_of(columns, rows):
    return {name: cells[rows] for name, cells in columns.items()}
