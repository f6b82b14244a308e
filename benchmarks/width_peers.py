"""scikit-learn, SciPy, LightGBM and pandas for width.py. Their matrices are built before the clock starts."""

import functools
import warnings

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from sklearn import (
    calibration,
    cluster,
    decomposition,
    ensemble,
    impute,
    inspection,
    linear_model,
    metrics,
    neighbors,
    svm,
)
from sklearn import model_selection as selection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression as OLS
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline as chain
from sklearn.preprocessing import StandardScaler as Scale
from width_worker import serve, tables

RMSE = "neg_root_mean_squared_error"


@functools.cache
def matrices(stem):
    d = tables(stem)
    both, rows = pd.concat([d.train, d.test]), len(d.train)
    if "y" in both:
        y = both.pop("y")
        y = y.to_numpy() if y.dtype.kind == "f" else pd.factorize(y, sort=True)[0]
        d.y, d.new_y = y[:rows], y[rows:]
    x = pd.get_dummies(both, drop_first=True).to_numpy(float)
    d.x, d.new_x = x[:rows].copy(), x[rows:].copy()
    return d


def fitted(model):
    return lambda d: model.fit(d.x, d.y).predict(d.new_x)


def held_out(curve):
    def run(d):
        x, new_x, y, new_y = selection.train_test_split(d.x, d.y, test_size=0.2, stratify=d.y, random_state=1)
        return curve(new_y, LDA().fit(x, y).predict_proba(new_x)[:, 1])

    return run


def resampled(splits):
    return lambda d: -selection.cross_val_score(OLS(), d.x, d.y, cv=splits, scoring=RMSE).mean()


def lightgbm_alone(d):
    """With the settings that matter to its time as `boost` has them, on one thread as `boost` is."""
    import lightgbm

    classes = d.y.max() + 1
    settings = {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
    settings |= {"num_leaves": 2, "min_data_in_leaf": 10, "bagging_fraction": 0.5, "bagging_freq": 1}
    settings |= {"num_threads": 1, "force_col_wise": True, "deterministic": True, "verbosity": -1}
    model = lightgbm.train(settings, lightgbm.Dataset(d.train.drop(columns="y"), d.y), 100)
    chances = model.predict(d.test.drop(columns="y"), num_threads=1)
    return chances > 0.5 if classes == 2 else chances.argmax(axis=1)


def out_of_bag(d):
    forest = ensemble.RandomForestRegressor(
        50, max_features=3, min_samples_split=6, oob_score=True, n_jobs=-1
    )
    return metrics.root_mean_squared_error(d.y, forest.fit(d.x, d.y).oob_prediction_)


def nearest():
    return chain(Scale(), neighbors.KNeighborsClassifier(n_jobs=-1))


VOTERS = [("glm", linear_model.LogisticRegression(C=np.inf)), ("lda", LDA()), ("nb", GaussianNB())]
SKLEARN = {
    "null": fitted(DummyClassifier()),
    "lm": fitted(OLS()),
    "lar": fitted(chain(Scale(), linear_model.Lars(n_nonzero_coefs=8))),
    "knn": fitted(nearest()),
    "nb": fitted(GaussianNB()),
    "lda": fitted(LDA()),
    "qda": fitted(QDA()),
    "perceptron": fitted(chain(Scale(), linear_model.Perceptron(max_iter=20, tol=None, n_jobs=-1))),
    "ensemble": fitted(ensemble.VotingClassifier(VOTERS, voting="soft")),
    "tune": fitted(selection.GridSearchCV(nearest(), {"kneighborsclassifier__n_neighbors": [1, 5, 15]})),
    "kmeans": lambda d: cluster.KMeans(8, n_init=5, random_state=1).fit(d.x).inertia_,
    "pca": lambda d: decomposition.PCA().fit_transform(d.x),
    "lof": lambda d: neighbors.LocalOutlierFactor(10, n_jobs=-1).fit(d.x),
    "impute": fitted(chain(impute.SimpleImputer(strategy="median"), LDA())),
    "impute-knn": fitted(chain(Scale(), impute.KNNImputer(), LDA())),
    "scale": fitted(chain(Scale(), OLS())),
    "pca-step": fitted(chain(decomposition.PCA(5), OLS())),
    "top": fitted(chain(SelectKBest(f_regression, k=5), OLS())),
    "clip": lambda d: fitted(OLS())(d).clip(0),
    "threshold": lambda d: LDA().fit(d.x, d.y).predict_proba(d.new_x)[:, 1] > 0.3,
    "holdout": resampled(selection.ShuffleSplit(1, test_size=0.2, random_state=1)),
    "cv": resampled(selection.KFold(10, shuffle=True, random_state=1)),
    "rolling": resampled(selection.TimeSeriesSplit(5)),
    "oob": out_of_bag,
    "roc": held_out(metrics.roc_curve),
    "pr": held_out(metrics.precision_recall_curve),
    "calibration": held_out(functools.partial(calibration.calibration_curve, n_bins=10)),
    "confusion": held_out(lambda y, chances: metrics.confusion_matrix(y, chances > 0.5)),
    "classes": lambda d: metrics.classification_report(d.new_y, fitted(LDA())(d)),
    "scores": lambda d: [
        selection.cross_validate(model, d.x, d.y, scoring=("accuracy", "roc_auc"))
        for model in (LDA(), GaussianNB())
    ],
    "partial": lambda d: inspection.partial_dependence(OLS().fit(d.x, d.y), d.x, [0], grid_resolution=30),
    "importance": lambda d: inspection.permutation_importance(
        OLS().fit(d.x, d.y), d.new_x, d.new_y, n_repeats=3
    ),
}
PEERS = {f"{name}/scikit-learn": run for name, run in SKLEARN.items()} | {
    "boost/LightGBM alone": lightgbm_alone,
    "svm/libsvm alone": fitted(chain(Scale(), svm.SVC(gamma="auto"))),
    "hclust/SciPy": lambda d: linkage(d.x, "complete"),
    "read-csv/pandas": lambda d: pd.read_csv(f"{d.stem}.csv", engine="pyarrow"),
    "read-csv.gz/pandas": lambda d: pd.read_csv(f"{d.stem}.csv.gz", engine="pyarrow"),
    "read-parquet/pandas": lambda d: pd.read_parquet(f"{d.stem}.parquet"),
    "read-jsonl/pandas": lambda d: pd.read_json(f"{d.stem}.jsonl", lines=True, engine="pyarrow"),
    "read-xlsx/pandas": lambda d: pd.read_excel(f"{d.stem}.xlsx", engine="calamine"),
    "read-dta/pandas": lambda d: pd.read_stata(f"{d.stem}.dta"),
    "read-sav/pandas": lambda d: pd.read_spss(f"{d.stem}.sav"),
}


def judge(answer, d, figure):
    if np.ndim(answer) == 0:
        return answer
    if d.y.dtype.kind == "f":
        return metrics.root_mean_squared_error(d.new_y, answer)
    return np.mean(answer == d.new_y)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    serve(PEERS, matrices, lambda key, d, spec: PEERS[key](d), judge)
