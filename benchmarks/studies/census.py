import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

rows = pd.concat({name: pd.read_csv(f"{name}.csv") for name in ("train", "test")}).drop(columns="education")
y = rows.pop("income") == ">50K"
x = pd.get_dummies(rows, drop_first=True, dtype=float)
x = (x - x.loc["train"].mean()) / x.loc["train"].std()
for model in (
    LogisticRegression(),
    DecisionTreeClassifier(max_leaf_nodes=8),
    RandomForestClassifier(200, n_jobs=-1),
    GaussianNB(),
    MLPClassifier(5, solver="lbfgs", max_iter=100),
):
    print(type(model).__name__, model.fit(x.loc["train"], y["train"]).score(x.loc["test"], y["test"]))
