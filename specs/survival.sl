# Survival with advanced lung cancer: do women live longer, what else matters, and which model predicts best?
data("lung")

Surv(time, status) ~ sex | survfit | survival; logrank

cox <- Surv(time, status) ~ age + sex + ph.ecog | coxph
coef(cox, exponentiate=TRUE)
cox.zph(cox)
predict(cox, data.frame(age=60, sex=c(1, 2), ph.ecog=1), times=c(180, 365))

Surv(time, status) ~ age + sex + ph.ecog + wt.loss
  | coxph; survreg; rf(ntree=100); lasso(lambda=0.02); null
  | cv(5); scores; compare
