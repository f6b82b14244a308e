"""scikit-learn, pandas and other Python peers for width.py. Matrices are built before the clock starts."""

import functools
import warnings

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from sklearn import (
    cluster,
    decomposition,
    ensemble,
    impute,
    linear_model,
    metrics,
    neighbors,
    semi_supervised,
)
from sklearn import model_selection as selection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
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


def roc(d):
    x, new_x, y, new_y = selection.train_test_split(d.x, d.y, test_size=0.2, stratify=d.y, random_state=1)
    return metrics.roc_curve(new_y, LDA().fit(x, y).predict_proba(new_x)[:, 1])


def cross_validated(d):
    folds = selection.KFold(10, shuffle=True, random_state=1)
    return -selection.cross_val_score(OLS(), d.x, d.y, cv=folds, scoring=RMSE).mean()


def factorised(d):
    from surprise import SVD, Dataset, Reader

    ratings = Dataset.load_from_df(d.train, Reader(rating_scale=(-np.inf, np.inf)))
    model = SVD(random_state=1).fit(ratings.build_full_trainset())
    return [model.predict(*pair).est for pair in zip(d.test.user, d.test.item)]


def tagged(d):
    import pycrfsuite

    def sentences(table, values):
        return np.split(np.asarray(values, str), np.flatnonzero(np.diff(table.sentence)) + 1)

    trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 100}, verbose=False)
    for words, tags in zip(sentences(d.train, d.train.word), sentences(d.train, d.y)):
        trainer.append(words[:, None].tolist(), tags.tolist())
    trainer.train(f"{d.stem}.crf")
    tagger = pycrfsuite.Tagger()
    tagger.open(f"{d.stem}.crf")
    found = [tagger.tag(words[:, None].tolist()) for words in sentences(d.test, d.test.word)]
    return np.concatenate(found).astype(int)


def hidden_states(d):
    from hmmlearn.hmm import GaussianHMM

    return GaussianHMM(3, n_iter=100, random_state=1, implementation="scaling").fit(d.x).score(d.x)


def out_of_bag(d):
    forest = ensemble.RandomForestRegressor(
        50, max_features=3, min_samples_split=6, oob_score=True, n_jobs=-1
    )
    return metrics.root_mean_squared_error(d.y, forest.fit(d.x, d.y).oob_prediction_)


def nearest():
    return chain(Scale(), neighbors.KNeighborsClassifier(n_jobs=-1))


VOTERS = [("glm", linear_model.LogisticRegression(C=np.inf)), ("lda", LDA()), ("nb", GaussianNB())]
SKLEARN = {
    "lm": fitted(OLS()),
    "lar": fitted(chain(Scale(), linear_model.Lars(n_nonzero_coefs=8))),
    "boost": fitted(ensemble.HistGradientBoostingClassifier(random_state=1)),
    "selftrain": fitted(semi_supervised.SelfTrainingClassifier(LDA())),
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
    "cv": cross_validated,
    "oob": out_of_bag,
    "roc": roc,
}
PEERS = {f"{name}/scikit-learn": run for name, run in SKLEARN.items()} | {
    "mf/Surprise": factorised,
    "crf/CRFsuite": tagged,
    "hmm/hmmlearn": hidden_states,
    "hclust/SciPy": lambda d: linkage(d.x, "complete"),
    "read-csv/pandas": lambda d: pd.read_csv(f"{d.stem}.csv", engine="pyarrow"),
    "read-csv.gz/pandas": lambda d: pd.read_csv(f"{d.stem}.csv.gz", engine="pyarrow"),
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
