data("train.csv")
income ~ . - education | glm; rpart; rf(ntree=200); nb; nn(size=5) | holdout(test="test.csv"); metrics(accuracy); scores
