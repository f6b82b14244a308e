# The best model for a table with no settings to choose, beside boosting and a searched tree.
data("iris")

fit <- Petal.Length ~ . | auto; boost; tune(rpart); lm | holdout(0.3)

scores(fit)
members(fit$auto)
predict(fit$auto, head(read("iris"), 3))
