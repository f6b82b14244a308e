import pandas as pd
from sklearn.ensemble import RandomForestClassifier

train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
y, actual = train.pop("y") == "up", test.pop("y") == "up"
print(RandomForestClassifier(50, n_jobs=-1).fit(train, y).score(test, actual))
