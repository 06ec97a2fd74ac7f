"""What one would write by hand in place of each command. `timing.py` runs it, in a scratch folder.

Each function imports only what it needs, as a script of its own would.
"""

import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

TREES = {"n_estimators": 30, "learning_rate": 0.1}
CLUSTERS, HORIZON = 5, 12
STORE = "sqlite:///plain.db"


def fit(task, table):
    """Returns the fitted parts and a validation score."""
    fits = {"clustering": fit_clusters, "forecasting": fit_lags}
    return fits.get(task, fit_folds)(table)


def fit_folds(table):
    from lightgbm import LGBMClassifier, LGBMRegressor
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.model_selection import cross_validate
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    kind = LGBMRegressor if table.y.dtype.kind == "f" else LGBMClassifier
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    columns = make_column_transformer(
        (encoder, make_column_selector(dtype_exclude="number")), remainder="passthrough"
    )
    model = make_pipeline(columns, kind(**TREES, verbose=-1))
    folds = cross_validate(model, table.drop(columns="y"), table.y, cv=2, return_estimator=True)
    return folds["estimator"], folds["test_score"].mean()


def fit_clusters(table):
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), KMeans(CLUSTERS, n_init=4, random_state=0)).fit(table)
    points = model[0].transform(table)
    return [model], silhouette_score(points, model[1].labels_, sample_size=1500)


def fit_lags(table):
    from lightgbm import LGBMRegressor

    by_store = table.groupby("store").y
    lags = np.column_stack([by_store.shift(HORIZON + lag) for lag in range(12)])
    is_late = by_store.cumcount(ascending=False) < HORIZON
    model = LGBMRegressor(**TREES, verbose=-1)
    score = model.fit(lags[~is_late], table.y[~is_late]).score(lags[is_late], table.y[is_late])
    latest = table[is_late].assign(month=pd.to_datetime(table.month[is_late]).dt.month)
    latest[list(range(12))] = np.column_stack([by_store.shift(lag)[is_late] for lag in range(12)])
    return [model.fit(lags, table.y), latest.set_index(["store", "month"]).drop(columns="y")], score


def answers(task, parts, rows):
    if task == "forecasting":
        model, latest = parts
        keys = pd.MultiIndex.from_arrays([rows.store, pd.to_datetime(rows.month).dt.month])
        return model.predict(latest.loc[keys].to_numpy())
    return sum(getattr(part, "predict_proba", part.predict)(rows) for part in parts) / len(parts)


def reasons(parts, rows):
    """TreeSHAP, which LightGBM has for its own trees, on the scale before the link."""
    return sum(part.predict(rows, pred_contrib=True) for part in parts) / len(parts)


def shifts(train, new):
    from scipy.stats import chi2_contingency, ks_2samp

    numbers = new.select_dtypes("number").columns
    chances = {name: ks_2samp(train[name], new[name], method="asymp").pvalue for name in numbers}
    for name in new.columns.difference(numbers):
        counts = pd.concat([train[name].value_counts(), new[name].value_counts()], axis=1)
        chances[name] = chi2_contingency(counts.fillna(0)).pvalue
    return chances


def losses(task, parts, rows):
    predicted = answers(task, parts, rows)
    if rows.y.dtype.kind == "f":
        return (rows.y - predicted).abs()
    codes = pd.Categorical(rows.y, parts[0].classes_).codes
    return pd.Series(-np.log(predicted[np.arange(len(rows)), codes]))


def load():
    return joblib.load("plain.joblib")


def inspect(task):
    print(pd.read_csv("train.csv").describe(include="all"))


def tune(task):
    import mlflow
    import optuna

    def objective(trial):
        with mlflow.start_run(nested=True):
            parts, score = fit(task, table)
            mlflow.log_metric("score", score)
        joblib.dump(parts, "plain.joblib")
        return score

    table = pd.read_csv("train.csv")
    mlflow.set_tracking_uri(STORE)
    with mlflow.start_run():
        optuna.create_study().optimize(objective, n_trials=1)
        mlflow.log_artifact("plain.joblib")


def leaderboard(task):
    import mlflow

    mlflow.set_tracking_uri(STORE)
    print(mlflow.search_runs(order_by=["metrics.score DESC"]))


def report(task):
    """One chart: how far the answers move when each of the first 30 columns is shuffled."""
    from matplotlib.figure import Figure

    parts, rows = load(), pd.read_csv("new.csv", nrows=2000)
    usual, moves = answers(task, parts, rows), {}
    for name in rows.columns[:30]:
        shuffled = rows.assign(**{name: rows[name].sample(frac=1, random_state=0).to_numpy()})
        moves[name] = np.abs(answers(task, parts, shuffled) - usual).mean()
    figure = Figure()
    figure.subplots().barh(list(moves), list(moves.values()))
    figure.savefig("plain.svg")


def predict(task, table="new.csv"):
    pd.DataFrame(answers(task, load(), pd.read_csv(table))).to_csv("plain.csv", index=False)


def predict_ten(task):
    predict(task, "ten.csv")


def explain(task):
    pd.DataFrame(reasons(load(), pd.read_csv("ten.csv"))).to_csv("plain.csv", index=False)


def evaluate(task):
    print(losses(task, load(), pd.read_csv("new.csv")).mean())


def evaluate_groups(task):
    rows = pd.read_csv("new.csv")
    print(losses(task, load(), rows).groupby(rows.x5).agg(["mean", "sem"]))


def compare(task):
    rows = pd.read_csv("new.csv")
    print((losses(task, load(), rows) - losses(task, load(), rows)).agg(["mean", "sem"]))


def drift(task):
    print(shifts(pd.read_csv("train.csv"), pd.read_csv("new.csv")))


def export_onnx(task):
    from onnxmltools import convert_lightgbm
    from onnxmltools.convert.common.data_types import FloatTensorType

    for index, (_, trees) in enumerate(load()):
        inputs = [("x", FloatTensorType([None, trees.n_features_in_]))]
        graph = convert_lightgbm(trees, initial_types=inputs, zipmap=False)
        Path(f"plain{index}.onnx").write_bytes(graph.SerializeToString())


def export_mlflow(task):
    import mlflow.sklearn

    mlflow.sklearn.save_model(
        load()[0], "plain-model", pip_requirements=["lightgbm"], serialization_format="cloudpickle"
    )


def export_skops(task):
    import skops.io

    skops.io.dump(load(), "plain.skops")


def serve(task, _, port):
    import uvicorn
    from fastapi import FastAPI

    app, parts = FastAPI(), load()

    @app.post("/predict")
    def answer(body: dict):
        return {"predictions": answers(task, parts, pd.DataFrame(body["rows"])).tolist()}

    uvicorn.run(app, port=int(port), log_level="warning")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
