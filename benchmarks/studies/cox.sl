data("lives.csv")
Surv(time, status) ~ x0 + x1 + x2 + x3 + x4 | coxph | coef
