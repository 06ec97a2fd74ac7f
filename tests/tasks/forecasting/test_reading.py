import numpy as np
import pandas as pd
import pytest
from forecasts import findings, forecast, model_for, panel, task_for
from hypothesis import given
from hypothesis import strategies as st

from sweepwright.core.errors import InputError
from sweepwright.data.columns import NumberColumn
from sweepwright.tasks.forecasting.time_columns import TimeColumns

DAYS = pd.date_range("2024-01-01", "2024-12-31")


def noise(count, spread=1.0):
    return np.random.default_rng(0).normal(0, spread, count)


@pytest.mark.parametrize("share", [0.25, 0.06])
def test_days_without_a_sale_count_as_zero_until_the_user_says_otherwise(share):
    generator = np.random.default_rng(1)
    table = panel(DAYS, generator.integers(2, 7, (12, len(DAYS))))
    table = table[generator.random(len(table)) < share]
    task = task_for(table, 14)
    assert "they count as zero" in findings(task)["absent"].message
    assert task.metric.name == "rmse" and "mean" in findings(task)["metric"].message
    ahead = forecast(model_for(table, 14))
    assert (ahead.t.min(), len(ahead)) == (table.t.max() + pd.Timedelta(days=1), 12 * 14)
    assert ahead.prediction.mean() == pytest.approx(4 * share, rel=0.2)
    assert forecast(model_for(table, 14, absent="unknown")).prediction.mean() > 3.5


def test_a_sensor_s_lost_readings_are_not_zero():
    table = pd.DataFrame({"t": DAYS, "y": 20 + noise(len(DAYS))}).sample(frac=0.6, random_state=0)
    assert "as unknown" in findings(task_for(table, 7))["absent"].message
    assert forecast(model_for(table, 7)).prediction.between(19, 21).all()


@pytest.mark.parametrize("has_rows", [False, True])
def test_a_shop_gets_zero_on_the_days_that_it_is_closed(has_rows):
    values = 100 * (DAYS.day_of_week.to_numpy() + 1) + noise((2, len(DAYS)), 5)
    table = panel(DAYS, values)
    is_closed = (table.item == "s0") & (table.t.dt.day_of_week == 6) & (table.t != "2024-10-06")
    table = table.assign(y=table.y.mask(is_closed, 0))[has_rows | ~is_closed]
    assert "'Sunday'" in findings(task_for(table, 7))["closed"].message
    ahead = forecast(model_for(table, 7)).set_index(["item", "t"])
    assert ahead.loc["s0", "2025-01-05"].tolist() == [0, 0, 0]
    assert ahead.prediction["s1", "2025-01-05"] == pytest.approx(700, abs=15)
    assert ahead.prediction["s0", "2025-01-04"] == pytest.approx(600, abs=15)


def test_an_office_that_is_closed_at_the_table_s_end_has_not_ended():
    hours = pd.date_range("2024-01-01", "2024-02-18 23:00", freq="h")
    table = panel(hours, 50 + noise((3, len(hours))))
    is_open = table.t.dt.hour.between(9, 16) & (table.t.dt.day_of_week < 5)
    ahead = forecast(model_for(table[is_open | (table.item != "s0")], 24)).query("item == 's0'")
    assert ahead.t.min() == pd.Timestamp("2024-02-19")
    np.testing.assert_allclose(ahead.prediction, 50 * ahead.t.dt.hour.between(9, 16), atol=2)


def test_one_sunday_and_one_mistyped_year_are_left_out_of_trading_days():
    days = pd.bdate_range("2023-01-02", "2024-11-29")
    days = days.union(pd.DatetimeIndex(["2023-03-12", "2204-05-07"]))
    table = pd.DataFrame({"t": days, "y": 1000 + noise(len(days))})
    message = findings(task_for(table, 5))["stray_times"].message
    assert "2023-03-12" in message and "2204-05-07" in message
    model = model_for(table, 5)
    assert forecast(model).t.tolist() == list(pd.bdate_range("2024-12-02", periods=5))
    assert model.predict({"t": ["2024-11-30", "2024-12-07"]}).tolist() == [0, 0]


@pytest.mark.parametrize("as_text", [False, True])
def test_months_with_offsets_follow_the_local_calendar(as_text):
    months = pd.date_range("2019-01-01", "2024-12-01", freq="MS", tz="Europe/Berlin")
    table = pd.DataFrame({"t": months.astype(str) if as_text else months, "y": 100 * months.month})
    asked = ["2025-01-01", "2025-02-01T00:00:00+01:00", "2025-02-28T23:00Z", "2025-03-31T22:00Z"]
    predicted = model_for(table, 6).predict({"t": asked})
    np.testing.assert_allclose(predicted, [100, 200, 300, 400], atol=5)


@pytest.mark.parametrize("has_offsets", [False, True])
def test_the_hour_that_comes_twice_is_averaged_and_the_clock_stays_local(has_offsets):
    hours = pd.date_range("2025-10-12", "2025-10-27 23:00", freq="h", tz="Europe/Berlin")
    times = hours.astype(str) if has_offsets else hours.tz_localize(None)
    table = pd.DataFrame({"t": times, "y": 10 + hours.hour + noise(len(hours), 0.1)})
    assert "daylight saving" in findings(task_for(table, 24))["clock_change"].message
    ahead = forecast(model_for(table, 24))
    np.testing.assert_allclose(ahead.prediction, 10 + ahead.t.dt.hour, atol=0.4)


@pytest.mark.parametrize(
    ("frequency", "spell"),
    [
        ("D", lambda t: {"date": t.strftime("%Y%m%d").astype(int)}),
        ("MS", lambda t: {"month": t.strftime("%Y%m").astype(int)}),
        ("30min", lambda t: {"TIME": t.strftime("%H:%M"), "DATE": t.strftime("%Y/%m/%d")}),
        ("h", lambda t: {"day": t.normalize(), "hour": t.hour + 1}),
        ("MS", lambda t: {"year": t.year, "month": t.strftime("%B")}),
        ("QS", lambda t: {"year": t.year, "q": t.quarter}),
        ("W-MON", lambda t: {"year": t.isocalendar().year, "week": t.isocalendar().week}),
        ("D", lambda t: {"day": t.day, "month": t.month, "year": t.year}),
    ],
)
def test_a_time_may_be_compact_or_in_parts(frequency, spell):
    times = pd.date_range("2019-11-04", periods=104, freq=frequency)
    table = pd.DataFrame({name: np.asarray(cells) for name, cells in spell(times).items()})
    model = model_for(
        table[:100].assign(y=np.arange(100) + 5.0), 4, "autoregression", time=list(table)
    )
    ahead = forecast(model)
    np.testing.assert_allclose(model.predict(table[100:]), [105, 106, 107, 108], atol=0.5)
    np.testing.assert_array_equal(model.predict(ahead), ahead.prediction)


@given(
    st.lists(st.integers(-20_000, 40_000), min_size=1, max_size=5),
    st.sampled_from([["year", "week"], ["year", "month", "day"]]),
)
def test_parts_join_to_the_time_that_they_were_written_from(weeks, parts):
    times = (7 * (np.array(weeks) // 7) + 4) * 86_400.0  # Mondays
    columns = [NumberColumn(part, "numeric") for part in parts]
    written = TimeColumns(parts).written(columns, times)
    values = np.column_stack(list(written.values())).astype(float)
    np.testing.assert_array_equal(TimeColumns(parts).joined(columns, values), times)


def test_two_columns_name_a_series_and_the_answer_is_in_their_order():
    months = pd.date_range("2022-01-01", periods=36, freq="MS")
    rows = [
        (t, store, item, item + 100 * (store == "b"))
        for t in months
        for store in "ba"
        for item in (10, 9)
    ]
    table = pd.DataFrame(rows, columns=["t", "store", "item", "y"])
    ahead = forecast(model_for(table, 1, series=["store", "item"]))
    assert list(ahead) == ["store", "item", "t", "prediction", "lower", "upper"]
    assert ahead.item.tolist() == ["9", "10", "9", "10"]
    np.testing.assert_allclose(ahead.prediction, [9, 10, 109, 110], atol=0.01)
    with pytest.raises(InputError, match=r"2022-01-01 is repeated in the series 'b'.*tells them"):
        task_for(table, 1, series="store")


def test_columns_that_make_no_time_are_refused():
    table = pd.DataFrame({"t": DAYS, "shift": 100 + DAYS.day, "y": noise(len(DAYS))})
    with pytest.raises(InputError, match="make no time together"):
        task_for(table, 3, time=["t", "shift"])
