data("train.csv")
y ~ . | rf(ntree=50) | holdout(test="test.csv"); metrics(accuracy); scores
