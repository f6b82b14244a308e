import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

rows = pd.read_csv("train.csv")
x, y = rows[["age", "education.num", "capital.gain", "hours.per.week"]], rows.income == ">50K"
x = (x - x.mean()) / x.std()
for model, grid in (
    (KNeighborsClassifier(n_jobs=-1), {"n_neighbors": range(5, 51, 5)}),
    (RandomForestClassifier(n_jobs=-1), {"n_estimators": [20, 40, 80]}),
):
    search = GridSearchCV(model, grid, cv=5, refit=False).fit(x, y)
    print(search.best_params_, search.best_score_)
