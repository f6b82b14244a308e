# Do trees predict ozone better than linear models, or is the difference luck?
# Three repeats of 10-fold cross-validation. The gaps in Solar.R are filled inside each fold.
data("airquality")

fit <- Ozone ~ Solar.R + Wind + Temp
  | impute(method="knn", k=10)
  | lm |> clip(0); stepwise = step |> clip(0); tree = rpart(cp=0, minsplit=6, se=c(0, 0.5, 1))
  | cv(10, repeats=3); metrics(nmse, mae)

scores(fit)
folds(fit)
compare(fit)
worst(fit$best, 5)
