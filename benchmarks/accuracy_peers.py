"""The peers of `accuracy.py`. Each learns `y` from train.csv, and writes predicted.csv for test.csv."""

import sys

import pandas as pd


def catboost(train: pd.DataFrame, test: pd.DataFrame, numbers: bool) -> pd.DataFrame:
    from catboost import CatBoostClassifier, CatBoostRegressor

    unknown = dict.fromkeys(train[test.columns].select_dtypes(exclude=["number", "bool"]), "NA")
    model = (CatBoostRegressor if numbers else CatBoostClassifier)(cat_features=list(unknown), silent=True)
    model.fit(train[test.columns].fillna(unknown), train["y"])
    if numbers:
        return pd.DataFrame({"predicted": model.predict(test.fillna(unknown))})
    return pd.DataFrame(model.predict_proba(test.fillna(unknown)), columns="prob_" + model.classes_)


def autogluon(train: pd.DataFrame, test: pd.DataFrame, numbers: bool, seconds: str = "") -> pd.DataFrame:
    """Fit the default preset or, given `seconds`, the best one that needs no GPU."""
    from autogluon.tabular import TabularPredictor

    kind, metric = ("regression", "rmse") if numbers else (None, "log_loss")
    predictor = TabularPredictor("y", problem_type=kind, eval_metric=metric)
    if seconds:  # Trying whether stacking helps would take a quarter of the time.
        predictor.fit(train, presets="best_quality_v150", time_limit=int(seconds), dynamic_stacking=False)
    else:
        predictor.fit(train)
    if numbers:
        return predictor.predict(test).to_frame("predicted")
    return predictor.predict_proba(test).add_prefix("prob_")


if __name__ == "__main__":
    peer = {"catboost": catboost, "autogluon": autogluon}[sys.argv[1]]
    train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
    peer(train, test, train["y"].dtype.kind in "if", *sys.argv[2:]).to_csv("predicted.csv")
