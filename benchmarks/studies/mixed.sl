data("ratings.csv")
y ~ service + (1 | s) + (1 | d) + (1 | dept) | lmer | coef; variances
