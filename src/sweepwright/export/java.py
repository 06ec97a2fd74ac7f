"""Writes a Java client for `sweepwright serve`."""

import re
import unicodedata
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sweepwright.models.base import Model

# A Java constructor takes at most 254 arguments.
MOST_COMPONENTS = 250
# A class holds at most 65,535 constants. Further columns go in through `Row`'s map.
MOST_SETTERS = 5000
_TYPES = {"numeric": "Double", "datetime": "LocalDateTime"}
_RESERVED = frozenset(
    """abstract assert boolean break byte case catch char class const continue default do double
    else enum extends false final finally float for goto if implements import instanceof int
    interface long native new null package private protected public record return short static
    strictfp super switch synchronized this throw throws transient true try var void volatile while
    yield clone finalize getClass hashCode notify notifyAll toString wait equals cells
    builder java""".split()  # noqa: SIM905
)


def write_client(model: Model, folder: Path) -> None:
    """Writes the model's `SweepwrightClient.java` and `Example.java` into the folder."""
    taken: set[str] = set()
    columns = [
        {
            "literal": string_literal(column.name),
            "identifier": _identifier(column.name, taken),
            "type": _TYPES.get(column.kind, "String"),
            "example": _example(column),
        }
        for column in model.schema.inputs
    ]
    templates = Environment(
        loader=PackageLoader("sweepwright.export"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    answer_type = {str: "String", int: "int", float: "double"}[model.prediction_type]
    folder.mkdir(exist_ok=True)
    for name in ("SweepwrightClient.java", "Example.java"):
        source = templates.get_template(f"{name}.jinja").render(
            columns=columns,
            is_wide=len(columns) > MOST_COMPONENTS,
            answer_type=answer_type,
            most_setters=MOST_SETTERS,
        )
        (folder / name).write_text(source, encoding="ascii")


def string_literal(text: str) -> str:
    """The text as a Java string literal in ASCII.

    Java undoes \\u escapes before it reads the source, so quotes and line ends are octal.
    """
    encoded = text.encode("utf-16-be", "surrogatepass")
    units = (int.from_bytes(encoded[index : index + 2]) for index in range(0, len(encoded), 2))
    return '"' + "".join(map(_escaped, units)) + '"'


def _escaped(unit: int) -> str:
    if 32 <= unit < 127 and chr(unit) not in '"\\':
        return chr(unit)
    return f"\\{unit:03o}" if unit < 128 else f"\\u{unit:04x}"


def _identifier(name: str, taken: set[str]) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = re.findall(r"[A-Za-z0-9]+", plain) or ["column"]
    first, *rest = [word.lower() if word.isupper() else word for word in words]
    camel_case = first[0].lower() + first[1:] + "".join(word[0].upper() + word[1:] for word in rest)
    base = camel_case[:60]
    if base[0].isdigit():
        base = f"column{base}"
    elif base in _RESERVED:
        base = f"{base}Value"
    identifier, number = base, 1
    while identifier in taken:
        number += 1
        identifier = f"{base}{number}"
    taken.add(identifier)
    return identifier


def _example(column: Any) -> str:
    if column.kind == "categorical" and column.levels:
        return string_literal(column.levels[0][:1000])
    if column.kind == "numeric" and column.low <= column.high:
        return repr(float(f"{(column.low + column.high) / 2:.10g}"))
    if column.kind == "datetime" and column.low <= column.high:
        return (
            f"java.time.LocalDateTime.ofEpochSecond({int(column.high)}L, 0, "
            "java.time.ZoneOffset.UTC)"
        )
    return "null"
