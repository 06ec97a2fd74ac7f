import numpy as np
import pandas as pd
import pytest
from forecasts import first_candidate, forecast, model_for, panel, task_for
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sweepwright.core.errors import InputError
from sweepwright.tasks.forecasting.methods import chronos
from sweepwright.tasks.forecasting.starts import DEFAULTS, FOR_COUNTS
from sweepwright.tasks.forecasting.tables import Windows, interpolated, trailing_means
from sweepwright.tuning.objective import Job, run_job

WEEKS = pd.date_range("2022-01-03", periods=156, freq="W-MON")
LEARNERS = [name for name in DEFAULTS if name not in ("seasonal_naive", "moving_average")]


def promoted(count=3, length=108):
    generator = np.random.default_rng(0)
    promotions = generator.integers(0, 2, (count, length))
    values = 100 + 50 * promotions + generator.normal(size=(count, length))
    return panel(WEEKS[:length], values).assign(promotion=promotions.ravel())


@pytest.mark.parametrize("name", [*DEFAULTS, *FOR_COUNTS])
def test_values_after_an_origin_do_not_reach_its_forecast(name):
    table = promoted(length=60)
    table = table[~table.t.isin(WEEKS[54:56])]  # missing up to the origin
    changed = table.assign(y=table.y.where(table.t < WEEKS[56], table.y * 7 + 1))
    forecasts = []
    for rows in (table, changed):
        task = task_for(rows, 4, name, "mae", known=["promotion"], season=1)
        forecasts.append(run_job(task.objective, Job(0, first_candidate(task, name), 0)).output)
    assert forecasts[0].shape == (12, 1)
    np.testing.assert_array_equal(*forecasts)


@pytest.mark.parametrize("name", [*LEARNERS, "moving_average", "tweedie"])
def test_a_known_column_reaches_every_member(name):
    table = promoted()
    past, future = table[table.t < WEEKS[104]], table[table.t >= WEEKS[104]]
    predicted = model_for(past, 4, name, known=["promotion"]).predict(future)
    np.testing.assert_allclose(predicted, 100 + 50 * future.promotion, atol=4)


@pytest.mark.parametrize("name", ["lightgbm", "window_net", "autoregression", "theta"])
def test_a_trend_is_followed_past_what_was_seen(name):
    values = 500 + 3.0 * np.arange(200) + np.random.default_rng(0).normal(size=200)
    model = model_for(pd.DataFrame({"t": np.arange(200), "y": values}), 5, name)
    assert model.predict({"t": [204]})[0] == pytest.approx(1112, abs=9)


@pytest.mark.parametrize("name", FOR_COUNTS)
def test_count_models_get_the_total_of_rare_sales_right(name):
    generator = np.random.default_rng(0)
    rates = generator.uniform(0.05, 0.4, (200, 1))
    table = panel(
        WEEKS[:80], (generator.random((200, 80)) < rates) * generator.integers(2, 7, (200, 80))
    )
    ahead = forecast(model_for(table, 8, name))
    assert ahead.prediction.sum() == pytest.approx(8 * 4 * rates.sum(), rel=0.1)


@pytest.mark.parametrize(
    ("frequency", "season", "words"),
    [
        ("h", 24, "hourly"),
        ("D", 7, "daily"),
        ("D", 11, "daily"),
        ("B", 5, "on weekdays"),
        ("W", 52, "weekly"),
        ("ME", 12, "monthly"),
        ("QS", 4, "quarterly"),
        (None, 19, "every 1"),
    ],
)
def test_the_frequency_and_the_season_are_found(frequency, season, words):
    steps = np.arange(260)
    y = (
        np.sin(2 * np.pi * steps / season)
        + steps / 50
        + np.random.default_rng(0).normal(0, 0.2, 260)
    )
    times = pd.date_range("1990-01-01", periods=260, freq=frequency) if frequency else steps
    table = pd.DataFrame({"t": times, "y": y}).drop(index=[30, 31, 99])
    assert f"{words}, a season of {season})" in task_for(table, 5).validation


@pytest.mark.parametrize("times", [np.arange(1900, 2020), WEEKS[:104]], ids=["years", "weeks"])
@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_has_no_season_and_its_baseline_is_no_straw_man(times, seed):
    walk = 100 + np.random.default_rng(seed).normal(size=len(times)).cumsum()
    task = task_for(pd.DataFrame({"t": times, "y": walk}), 4)
    assert "no season" in task.validation
    assert task.scorer.score(task._baseline[1]) < 2.5


def test_products_too_small_to_show_a_season_share_one():
    generator = np.random.default_rng(0)
    weeks = pd.date_range("2022-01-03", periods=164, freq="W-MON")
    peak = np.where(np.arange(164) % 52 >= 48, 2.2, 1.0)
    means = generator.lognormal(1, 0.5, (300, 1)) * peak
    table = panel(weeks[:156], generator.poisson(means)[:, :156])
    assert "a season of 52" in task_for(table, 8).validation
    predicted = forecast(model_for(table, 8)).prediction.to_numpy()
    truth = means[:, 156:].ravel()
    yearly = table[table.t >= weeks[104]].groupby("item", sort=False).y.mean().repeat(8)
    assert predicted.sum() == pytest.approx(truth.sum(), rel=0.03)
    assert np.abs(predicted - truth).mean() < 0.7 * np.abs(yearly - truth).mean()


def test_a_day_and_a_week_are_both_followed():
    hours = pd.date_range("2024-01-01", periods=24 * 7 * 7, freq="h")
    truth = (50 + 20 * np.sin(hours.hour / 24 * 2 * np.pi)) * np.where(
        hours.day_of_week > 4, 0.5, 1
    )
    values = truth + np.random.default_rng(0).normal(size=len(hours))
    model = model_for(pd.DataFrame({"t": hours, "y": values})[:-168], 168)
    assert np.abs(forecast(model).prediction - truth[-168:]).mean() < 1.5


@pytest.mark.parametrize("name", ["exponential_smoothing", "linear"])
def test_a_holiday_that_moves_is_forecast(name):
    days = pd.date_range("2021-01-01", "2024-03-24")
    fridays = pd.DatetimeIndex(["2021-04-02", "2022-04-15", "2023-04-07"])
    values = np.where(days.isin(fridays), 40, 100) + np.random.default_rng(0).normal(size=len(days))
    ahead = forecast(model_for(pd.DataFrame({"t": days, "y": values}), 7, name, holidays="de-by"))
    np.testing.assert_allclose(ahead.prediction, np.where(ahead.t == "2024-03-29", 40, 100), atol=9)


def test_an_unknown_country_is_refused():
    with pytest.raises(InputError, match=r"forecast\.holidays is 'Narnia'.*ISO code"):
        task_for(promoted(), 4, holidays="Narnia")


def test_chronos_agrees_with_its_own_package_by_name_and_from_a_folder(chronos_folder):
    steps = np.arange(60)
    table = pd.DataFrame({"t": steps, "y": 50 + steps / 3 + 10 * np.sin(steps) + steps % 5})
    ahead = forecast(model_for(table.drop(index=20), 3, "chronos", metric="mae"))
    # From chronos-forecasting 2.3.2.
    np.testing.assert_allclose(ahead.prediction, [69.5981, 62.4043, 64.3490], atol=2e-3)
    assert [file.name for file in chronos.find_files(str(chronos_folder))] == list(chronos.FILES)
    with pytest.raises(InputError, match=r"algorithms\.chronos\.model"):
        chronos.find_files(".")


@given(
    arrays(float, (3, 9), elements=st.one_of(st.just(np.nan), st.floats(-1e3, 1e3))),
    st.integers(1, 12),
)
def test_array_helpers_agree_with_pandas(values, size):
    frame = pd.DataFrame(values.T)
    filled = frame.interpolate(limit_direction="forward")
    np.testing.assert_allclose(interpolated(values), filled.T, atol=1e-9)
    means = frame.rolling(size, min_periods=1).mean().T
    np.testing.assert_allclose(trailing_means(values, size), means, atol=1e-9)
    windows = Windows(filled.to_numpy().T).mean(np.arange(3)[:, None], np.arange(9), size)
    np.testing.assert_allclose(windows, filled.rolling(size, min_periods=1).mean().T, atol=1e-9)
