library(survival)
lives <- data.table::fread("lives.csv", nThread = 2)
coef(summary(coxph(Surv(time, status) ~ x0 + x1 + x2 + x3 + x4, lives)))
