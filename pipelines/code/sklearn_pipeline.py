"""A scikit-learn pipeline that picks its columns by name. Run this file to tune it in Python."""

from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

columns = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["country", "plan"]),
    (make_pipeline(SimpleImputer(), StandardScaler()), ["months", "monthly_fee", "support_calls"]),
)
pipeline = Pipeline([("columns", columns), ("model", LogisticRegression())])

if __name__ == "__main__":
    from sweepwright import SweepSearchCV

    customers = pd.read_csv(Path(__file__).parents[1] / "data" / "customers.csv")
    parameters = {
        "model__C": {"low": 1e-3, "high": 100, "log": True, "start": 1},
        "model__class_weight": [None, "balanced"],
    }
    search = SweepSearchCV(pipeline, parameters, cv=3, scoring="roc_auc", trials=10)
    search.fit(customers.drop(columns="churned"), customers["churned"])
    print(f"ROC AUC {search.best_score_:.3f} with {search.best_params_}")
