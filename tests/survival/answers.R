# Writes answers.json, which test_survival_against_r.py reads. Run it from this folder with survival 3.5.
library(survival)

d <- transform(lung, entry = floor(time * (age %% 4) / 5), w = 1 + age %% 3, v = age / 47, months = ceiling(time / 30))
new <- data.frame(age = c(50, 70), sex = c(2, 1), ph.ecog = c(0, 2))
estimates <- function(fit) c(coef(fit), sqrt(diag(vcov(fit))))
parametric <- function(fit) c(summary(fit)$table[, 1:2], fit$loglik[2], 2 * diff(fit$loglik))
curves <- function(fit) with(summary(fit, times = c(100, 400)), c(surv, lower, upper))
cox <- coxph(Surv(time, status) ~ age + sex + ph.ecog, d)
hard <- coxph(Surv(entry, time, status) ~ age + ph.ecog + strata(sex), d, weights = w)
weibull <- survreg(Surv(time, status) ~ age + sex + ph.ecog, d)
net <- function(alpha) {
  x <- as.matrix(d[c("age", "sex", "w")])
  as.vector(coef(glmnet::glmnet(x, Surv(d$time, d$status), "cox", alpha = alpha, lambda = 0.05, thresh = 1e-14)))
}

answers <- list(
  efron = estimates(coxph(Surv(months, status) ~ age + factor(ph.ecog), d)),
  breslow = estimates(coxph(Surv(months, status) ~ age * sex, d, ties = "breslow")),
  intervals = estimates(hard),
  robust = estimates(coxph(Surv(months, status) ~ age + offset(sex / 2), d, weights = v)),
  cluster = estimates(coxph(Surv(entry, time, status) ~ age + strata(sex, w) + cluster(inst), d)),
  glance = c(hard$concordance["concordance"], hard$loglik[2], 2 * diff(hard$loglik), AIC(hard), BIC(hard)),
  residuals = c(head(resid(hard)), head(resid(hard, "deviance"))),
  anova = anova(coxph(Surv(months, status) ~ age + factor(w) + sex, d))$Chisq[-1],
  drop1 = drop1(coxph(Surv(months, status) ~ age + factor(w), d), test = "Chisq")$LRT[-1],
  deviances = anova(survreg(Surv(time, status) ~ age + factor(w), d))$Deviance[-1],
  grouped = estimates(coxph(Surv(time, status) ~ sex, d, subset = age > 60, cluster = age)),
  zph = cox.zph(coxph(Surv(months, status) ~ age + factor(w), d))$table[, 1],
  zph_hard = cox.zph(hard)$table[, 1],
  zph_rank = cox.zph(cox, "rank")$table[, 1],
  zph_log = cox.zph(cox, "log")$table[, 1],
  predict = c(predict(cox, new, "risk"), quantile(survfit(cox, new), 0.5, FALSE), summary(survfit(cox, new), times = 365)$surv),
  cox_curves = curves(survfit(cox, new)),
  strata_curves = curves(survfit(hard)),
  km = curves(survfit(Surv(entry, time, status) ~ sex, d, weights = w, conf.type = "log-log", conf.int = 0.9)),
  km_sampled = curves(survfit(Surv(time, status) ~ sex, d, weights = v, conf.type = "plain")),
  at_risk = with(summary(survfit(Surv(time, status) ~ sex, d), times = c(100, 400)), c(n.risk, n.event)),
  medians = summary(survfit(Surv(time, status) ~ w + sex, d))$table[, c("median", "0.95LCL", "0.95UCL")],
  logrank = survdiff(Surv(months, status) ~ w + strata(sex), d)$chisq,
  peto = survdiff(Surv(months, status) ~ w + strata(sex), d, rho = 1)$chisq,
  weibull = parametric(survreg(Surv(time, status) ~ age + strata(sex), d, weights = w)),
  exponential = parametric(survreg(Surv(time, status) ~ age + offset(sex / 2), d, dist = "exponential")),
  lognormal = parametric(survreg(Surv(time, status) ~ age + cluster(inst), d, dist = "lognormal")),
  loglogistic = parametric(survreg(Surv(time, status) ~ age + sex - 1, d, dist = "loglogistic"))[1:7],
  gaussian = parametric(survreg(Surv(time, status) ~ age, d, dist = "gaussian", scale = 200)),
  logistic = parametric(survreg(Surv(time, status) ~ age, d, dist = "logistic", robust = TRUE)),
  quantiles = predict(weibull, new, "quantile", p = 0.5),
  lasso = net(1),
  ridge = net(0)
)
lines <- sapply(answers, function(each) paste(sub("NA", "null", sprintf("%.10g", each)), collapse = ", "))
writeLines(c("{", paste0('"', names(lines), '": [', lines, "]", c(rep(",", length(lines) - 1), "")), "}"), "answers.json")
