"""The sections of a pipeline file. The reference page and the JSON Schema come from these."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    PlainSerializer,
    PositiveInt,
    model_validator,
)

from sweepwright.config.own_estimators import algorithm_table, as_plain_data, takes_frame
from sweepwright.core.errors import InputError
from sweepwright.core.files import is_stream
from sweepwright.core.task_type import TaskType

DEFAULT_SECONDS = 60.0
_UNITS = {"": 1, "ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_AMOUNT = r"(\d+\.?\d*(?:e-?\d+)?|\.\d+)\s*(ms|sec|min|[smhd]?)\s*"


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if len(text) > 40 or not re.fullmatch(f"(?:(?>{_AMOUNT}))+", text):
        raise ValueError("write a time such as 90s, 5m or 1h30m")
    return sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_AMOUNT, text))


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return getattr(value, "source", str(value)) if isinstance(value, int | float) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _source(value: Path | str) -> Path | str:
    return value if is_stream(value) else Path(value)


Seconds = Annotated[
    float,
    Field(gt=0, allow_inf_nan=False),
    BeforeValidator(_seconds, json_schema_input_type=float | str),
]
Text = Annotated[str, BeforeValidator(_text, json_schema_input_type=str | float | bool)]
Texts = Annotated[list[Text], BeforeValidator(_listed, json_schema_input_type=list[Text] | Text)]
Kind = Literal["numeric", "categorical", "datetime", "text", "id"]
AlgorithmTable = dict[str, dict[str, Any] | None]
Algorithms = Annotated[
    AlgorithmTable,
    BeforeValidator(algorithm_table, json_schema_input_type=AlgorithmTable | list[str] | str),
    PlainSerializer(as_plain_data),
]


class Section(BaseModel):
    """A part of a pipeline file. It is immutable, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Reading(Section):
    """How a table's file is parsed."""

    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """The character between cells. Detected when unset."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Detected when unset."""
    encoding: str | None = None
    """The text encoding. UTF-8, UTF-16 and Windows-1252 are detected."""
    skip_rows: Annotated[int, Field(ge=0)] | None = None
    """Rows above the header. Detected when unset."""
    header: bool | None = None
    """With `false`, the first row is data and the columns are `column_1`, `column_2` and so on."""
    names: Texts | None = None
    """Names for all columns, in order, in place of the header's."""
    date_order: Literal["day_first", "month_first"] | None = None
    """How to read 03/04/2026. Detected when any date in the file decides it."""
    sheet: Text | None = None
    """The sheet of a workbook. The largest visible one, when unset."""
    last_year: Annotated[int, Field(ge=1700, le=2800)] | None = None
    """The latest year that two digits can mean. Follows each column's years when unset."""
    detect_notes: bool = True
    """Recognise a row of units, a repeated header, and totals or notes below the table."""
    query: str | None = None
    """The SQL that gives the table, if its path is a database's URL."""


class Data(Reading):
    """The table, how it is parsed, and the roles of its columns."""

    path: Annotated[Path | str, AfterValidator(_source)] | None = None
    """CSV, TSV, Parquet (a file or a folder), Excel, JSON Lines, `-`, or a SQLAlchemy URL."""
    target: Text | None = None
    """The column to predict."""
    columns: Texts | None = None
    """Use only these columns."""
    ignore: Texts = []
    """Leave these columns out."""
    types: dict[Text, Kind] = {}
    """The kind of a column, where the detected one is wrong."""
    na_values: Texts = []
    """More values that mean "missing", such as -999."""
    detect_markers: bool = True
    """Treat a far-off value that several features share, such as -200, or 9999-12-31 as missing."""
    detect_time_order: bool = True
    """Make a default sweep's model for later rows, if the rows are in the order of a date."""
    positive: Text | None = None
    """The positive one of two classes. The rarer one when unset, or 1 for a metric of your own."""
    weight: Text | None = None
    """A column of row weights, for every fit and every metric."""
    test: Path | None = None
    """A second table, scored once with the final model."""


class Bounds(Section):
    """A numeric range to search. `points` is how many values a grid takes from it."""

    low: float
    high: float
    log: bool = False
    integer: bool | None = None
    points: Annotated[int, Field(ge=1, le=10_000)] | None = None


class Cleaning(Section):
    """How missing values, synonyms and out-of-range values are treated."""

    max_missing: Annotated[float, Field(ge=0, le=1)] = 1.0
    """Drop columns with a larger share of missing values."""
    missing_rows: Literal["impute", "drop"] = "impute"
    """What to do with training rows that have missing values."""
    merge: dict[Text, dict[Text, Texts]] = {}
    """Synonyms: for each column, each category with its other spellings."""
    merge_spellings: bool = True
    """Treat categories that differ only in case or spacing, or that all say yes, as one."""
    ranges: dict[Text, tuple[float | None, float | None]] = {}
    """For each column, the lowest and highest value. Training rows outside are dropped."""

    @model_validator(mode="after")
    def _ranges_are_possible(self) -> Self:
        for column, (low, high) in self.ranges.items():
            if low is not None and high is not None and low > high:
                raise ValueError(f"the range of {column!r} starts above its end; write [low, high]")
        return self


class Search(Section):
    """The search method, its metric, its budget and the resources that it may use."""

    method: Annotated[Literal["bayes", "random", "grid"], BeforeValidator(_lower)] = "bayes"
    """How to choose trials."""
    time: Seconds | None = None
    """The budget for the whole command, such as `90s` or `5m`. 60 s when `trials` is unset too."""
    trials: Annotated[int, Field(ge=1)] | None = None
    """How many trials to run. With a count, a sweep repeats exactly."""
    metric: str | None = None
    """A metric's name, ours or scikit-learn's, or a function's import path."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Seeds the folds, the search and every fit."""
    ensemble: bool = True
    """With `false`, the winner is the best single trial."""
    prune: bool | None = None
    """Stop weak trials after their first folds or epochs. On, except in a grid."""
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None
    """Fits at a time. One for each core that the machine or container allows, when unset."""
    memory: ByteSize | None = None
    """Memory for all processes together, such as `4GB`. The container's limit, when unset."""
    worker_env: dict[str, Annotated[Texts, Field(min_length=1)]] = {}
    """Environment variables, each with a value for each worker, such as one GPU."""
    fit_time: Seconds | None = None
    """Kill a single fit that runs longer than this."""
    dask: str | None = None
    """A Dask scheduler's address, or `local`."""

    @property
    def seconds(self) -> float | None:
        """The time budget in seconds, or None if only a trial count or a grid ends the sweep."""
        return self.time or self.pacing_seconds

    @property
    def prunes(self) -> bool:
        """Whether weak trials are stopped."""
        return self.method != "grid" if self.prune is None else self.prune

    @property
    def pacing_seconds(self) -> float | None:
        """The budget, if time alone ends the sweep. Folds and fits then adapt to it."""
        is_open_ended = self.trials is None and self.method != "grid"
        return (self.time or DEFAULT_SECONDS) if is_open_ended else None


class Validation(Section):
    """How rows are split to score a trial."""

    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    """Folds, or back-tests of a forecast. Follows the table's size and the budget when unset."""
    group: Text | None = None
    """Keep the rows of each value of this column in one fold."""
    time: Text | None = None
    """Always validate on rows that are later, by this column, than the training rows."""
    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None
    """A share of the rows to set aside and score once with the final model."""
    duplicates: Literal["together", "split"] = "together"
    """Whether copies of a row stay in one fold."""

    @model_validator(mode="after")
    def _one_split(self) -> Self:
        if self.group and self.time:
            raise ValueError("set group or time, not both")
        return self


class Costs(Section):
    """The costs of the two kinds of error in binary classification."""

    false_positive: Annotated[float, Field(gt=0)]
    """What a false alarm costs."""
    false_negative: Annotated[float, Field(gt=0)]
    """What a missed positive costs."""


class Forecast(Section):
    """The time column, horizon and series of a forecasting task."""

    time: Text | Annotated[list[Text], Field(min_length=1)]
    """The column of times, or a list such as a date and a time of day, or a year and a month."""
    horizon: Annotated[int, Field(ge=1, le=10_000)]
    """How many steps ahead the forecast is validated for."""
    series: Text | list[Text] | None = None
    """The column that names each series, or a list of them, for many series in one table."""
    known: Texts = []
    """Columns whose future values are known in advance, such as a planned promotion."""
    season: PositiveInt | list[PositiveInt] | None = None
    """Steps in a season, or a list with the main one first. 1 is none. Searched when unset."""
    absent: Annotated[Literal["zero", "unknown"], BeforeValidator(_lower)] | None = None
    """What a time with no row means. Guessed when unset."""
    holidays: Text | None = None
    """A country's code, such as `US`, or `DE-BY` with a region, for its public holidays."""

    @property
    def time_columns(self) -> list[str]:
        """`time`, as a list."""
        return _listed(self.time)

    @property
    def key_columns(self) -> list[str]:
        """`series`, as a list."""
        return _listed(self.series or [])

    @property
    def seasons(self) -> list[int]:
        """`season`, as a list."""
        return _listed(self.season or [])


def _arguments(value: Any) -> Any:
    if isinstance(value, str):
        return shlex.split(value)
    return list(map(_argument, value)) if isinstance(value, list | tuple) else value


def _argument(value: Any) -> Any:
    if isinstance(value, dict) and list(value.values()) == [None]:  # as YAML reads a bare {name}
        return f"{{{next(iter(value))}}}"
    return str(value) if isinstance(value, Path) else value


class OwnCode(Section):
    """Your own training code, to tune in place of a table."""

    function: str | None = None
    """A function of the parameters, as `module:name` or `file.py:name`."""
    command: (
        Annotated[
            list[Text],
            Field(min_length=1),
            BeforeValidator(_arguments, json_schema_input_type=list[Text] | str),
        ]
        | None
    ) = None
    """A program and its arguments, with `{name}` for a parameter. It runs without a shell."""
    metric: Text | None = None
    """Which of the reported values counts, if there are several."""
    direction: Annotated[Literal["minimize", "maximize"], BeforeValidator(_lower)]
    """Whether a lower or a higher value is better."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    """Runs of each point, each with its own `seed`, whose scores are averaged."""
    folder: Path | None = None
    """Where the code runs. The working folder, or the pipeline file's if the code is only there."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.function is None) == (self.command is None):
            raise ValueError("set either function or command")
        return self


class Tracking(Section):
    """Whether and where a sweep is logged to MLflow."""

    enabled: bool = True
    """With `false`, nothing is sent to MLflow."""
    uri: str | None = None
    """The store. `MLFLOW_TRACKING_URI`, else `sqlite:///mlflow.db`, when unset."""
    experiment: Text = "sweepwright"
    """The MLflow experiment."""


class Pipeline(Section):
    """All settings of a sweep, as a pipeline file states them."""

    task: Annotated[TaskType, BeforeValidator(_lower)] | None = None
    """Inferred from the target, when unset."""
    data: Data = Data()
    cleaning: Cleaning = Cleaning()
    steps: dict[str, Texts] = {}
    """For each step, a value to fix it or a list to search it."""
    algorithms: Algorithms = {}
    """Algorithms by name, each with its hyperparameters. The default sweep, when unset."""
    monotone: dict[
        Text, Annotated[Literal["increasing", "decreasing"], BeforeValidator(_lower)]
    ] = {}
    """Numeric columns in which the prediction must only rise, or only fall."""
    objective: OwnCode | None = None
    parameters: dict[Text, Any] = {}
    """For an `objective`: each parameter's value, list or range."""
    search: Search = Search()
    validation: Validation = Validation()
    costs: Costs | None = None
    forecast: Forecast | None = None
    tracking: Tracking = Tracking()

    @property
    def stated_task(self) -> TaskType | None:
        """The task, as named or as its own section implies. None if the target must show it."""
        if self.objective or self.parameters:
            return TaskType.CUSTOM
        return TaskType.FORECASTING if self.forecast else self.task

    @property
    def needs_frame(self) -> bool:
        """Whether one of its algorithms takes the frame, with its column names."""
        return any(takes_frame(name, given) for name, given in self.algorithms.items())

    def with_table(self, path: Path) -> Self:
        """Returns a copy whose table is that file."""
        data = self.data.model_copy(update={"path": path, "query": None})
        return self.model_copy(update={"data": data})

    def with_task(self) -> Self:
        """Returns a copy with `task` filled in where it is implied.

        Raises `InputError` unless the forecasting task and its section come together.
        """
        task = self.task or self.stated_task
        if (task is TaskType.FORECASTING) != (self.forecast is not None):
            raise InputError(
                "Forecasting, and no other task, takes the forecast section. Use --task "
                "forecasting with --set forecast.time=COLUMN --set forecast.horizon=STEPS."
            )
        if self.monotone and task not in (None, TaskType.BINARY, TaskType.REGRESSION):
            raise InputError(f"monotone is for regression and two classes, not {task}. Remove it.")
        if TaskType.CUSTOM in (task, self.stated_task):
            self._refuse_mixed_sections()
        return self.model_copy(update={"task": task})

    def _refuse_mixed_sections(self) -> None:
        if self.objective is None:
            raise InputError(
                "parameters are for your own code, so add a section such as "
                "objective: {function: train:fit, direction: minimize}."
            )
        plain = Pipeline(task=self.task and TaskType.CUSTOM)
        for name in ("task", "data", "cleaning", "steps", "algorithms", "validation", "costs"):
            if getattr(self, name) != getattr(plain, name):
                raise InputError(
                    f"With an objective, your own code reads its data, so remove {name}. "
                    "To pass it a path, make that a parameter."
                )
