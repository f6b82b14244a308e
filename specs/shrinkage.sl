# Ten correlated predictors and 32 cars: does selecting or shrinking beat least squares?
data("mtcars")

fit <- mpg ~ .
  | lm; step; ridge; lasso; adaptive = lasso(adaptive=TRUE); net = glmnet(alpha=0.5); lar
  | cv(8, repeats=3); metrics(rmse, mae)

scores(fit)

# What the lasso keeps, and the order in which the predictors enter.
coef(fit$lasso)
path(fit$lasso)
