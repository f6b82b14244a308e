# Writes answers.json, which test_against_r.py reads. Run it in this folder.
suppressMessages({library(glmnet); library(mgcv); library(nnet); library(jsonlite)})
air <- na.omit(airquality)
cases <- list()
rows <- c(1, 7, 15, 20, 31)

# Each case is a spec, and for each of its tables the columns that R expects.
add <- function(data, study, ..., tolerance=1e-6) {
  tables <- lapply(list(...), function(table) lapply(table, function(column) I(unname(column))))
  cases[[length(cases) + 1]] <<- list(data=data, study=study, tables=tables, tolerance=tolerance)
}
coefs <- function(m) {
  s <- coef(summary(m))[match(names(coef(m)), rownames(coef(summary(m)))), , drop=FALSE]
  list(term=names(coef(m)), estimate=s[, 1], std_error=s[, 2], statistic=s[, 3], p_value=s[, 4])
}
diagnostics <- function(m) list(
  fitted=fitted(m)[rows], residual=residuals(m)[rows], standardised=rstandard(m)[rows],
  leverage=hatvalues(m)[rows], cooks_distance=cooks.distance(m)[rows])

linear <- function(study, m) {
  a <- anova(m); s <- summary(m)
  add("mtcars", study, coef=c(coefs(m), list(low=confint(m)[, 1])), residuals=diagnostics(m),
      anova=list(df=a$Df, sum_sq=a$`Sum Sq`, p_value=a$`Pr(>F)`),
      glance=list(r2=s$r.squared, adj_r2=s$adj.r.squared, sigma=s$sigma, aic=AIC(m)))
}
linear("mpg ~ wt * factor(cyl) | lm", lm(mpg ~ wt * factor(cyl), mtcars))
linear("mpg ~ 0 + wt + hp | lm(weights=carb)", lm(mpg ~ 0 + wt + hp, mtcars, weights=carb))
linear("mpg ~ factor(cyl) * factor(gear) | lm(weights=wt)", lm(mpg ~ factor(cyl) * factor(gear), mtcars, weights=wt))
f <- mpg ~ disp + I(disp^2) + I(disp^3) + I(disp^4) + I(disp^5) + I(disp^6) + I(disp^7)
linear(paste(deparse1(f), "| lm"), lm(f, mtcars))

general <- function(study, m) {
  a <- anova(m, test="Chisq")
  add("mtcars", study, coef=coefs(m), residuals=diagnostics(m), tolerance=1e-3,
      anova=list(deviance=c(a$Deviance[-1], deviance(m)), p_value=c(a$`Pr(>Chi)`[-1], NA)),
      glance=list(aic=AIC(m), deviance=deviance(m), null_deviance=m$null.deviance))
}
general("vs ~ wt + drat | glm(weights=carb)", glm(vs ~ wt + drat, binomial, mtcars, weights=carb))
general('carb ~ hp + factor(gear) + offset(log(cyl)) | glm(family="poisson")',
        glm(carb ~ hp + factor(gear) + offset(log(cyl)), poisson, mtcars))
general('I(carb/cyl) ~ hp | glm(family="binomial", weights=cyl)', glm(I(carb/cyl) ~ hp, binomial, mtcars, weights=cyl))
m <- multinom(Species ~ Sepal.Width, iris, reltol=1e-15, maxit=1000, trace=FALSE)
add("iris", "Species ~ Sepal.Width | glm", tolerance=1e-3, glance=list(aic=AIC(m)),
    coef=list(estimate=c(t(coef(m))), std_error=c(t(summary(m)$standard.errors))))

search <- function(study, m) add("mtcars", study, path=list(aic=m$anova$AIC), glance=list(aic=AIC(m)))
search("mpg ~ . | step", step(lm(mpg ~ ., mtcars), trace=0))
search("mpg ~ . | step(weights=carb)", step(lm(mpg ~ . - carb, mtcars, weights=carb), trace=0))
f <- mpg ~ (wt + hp + factor(cyl) + qsec + am)^2
search(paste(deparse1(f), '| step(direction="both", k=3)'), step(lm(f, mtcars), direction="both", k=3, trace=0))
search(paste(deparse1(f), '| step(direction="forward")'), step(lm(mpg ~ 1, mtcars), f, direction="forward", trace=0))
search("vs ~ wt + drat + mpg + factor(am) | step", step(glm(vs ~ wt + drat + mpg + factor(am), binomial, mtcars), trace=0))
search('carb ~ . | step(family="poisson")', step(glm(carb ~ ., poisson, mtcars), trace=0))

net <- function(data, study, x, y, ...) {
  b <- coef(glmnet(as.matrix(x), y, thresh=1e-20, maxit=1e7, ...))
  b <- c(as.matrix(if (is.list(b)) do.call(cbind, b) else b))
  add(data, study, coef=list(estimate=if (isFALSE(list(...)$intercept)) b[-1] else b), tolerance=1e-3)
}
x <- mtcars[c("wt", "hp", "qsec", "drat")]; side <- "~ wt + hp + qsec + drat"
net("mtcars", "mpg ~ . | ridge(lambda=2)", mtcars[-1], mtcars$mpg, alpha=0, lambda=2)
net("mtcars", "mpg ~ . | lasso(lambda=0.5)", mtcars[-1], mtcars$mpg, lambda=0.5)
net("mtcars", paste("mpg", side, "| glmnet(alpha=0.3, lambda=1, weights=carb)"), x, mtcars$mpg, alpha=0.3, lambda=1, weights=mtcars$carb)
net("mtcars", paste("mpg", side, "- 1 | glmnet(alpha=0.5, lambda=1)"), x, mtcars$mpg, alpha=0.5, lambda=1, intercept=FALSE)
net("mtcars", paste("mpg", side, "| lasso(adaptive=TRUE, lambda=0.5)"), x, mtcars$mpg, lambda=0.5,
    penalty.factor=1 / abs(coef(lm(mtcars$mpg ~ scale(x)))[-1]))
net("mtcars", paste("am", side, "| glmnet(alpha=0.5, lambda=0.02)"), x, mtcars$am, "binomial", alpha=0.5, lambda=0.02)
net("mtcars", paste("carb", side, '+ offset(log(cyl)) | lasso(family="poisson", lambda=0.1)'), x, mtcars$carb, "poisson",
    offset=log(mtcars$cyl), lambda=0.1)
net("iris", "Species ~ . | lasso(lambda=0.01)", iris[1:4], iris$Species, "multinomial", lambda=0.01)
net("iris", "Species ~ . | ridge(lambda=0.05)", iris[1:4], iris$Species, "multinomial", alpha=0, lambda=0.05)

additive <- function(data, study, m) add(data, study, tolerance=5e-3, residuals=list(fitted=fitted(m)[rows]),
  coef=list(estimate=c(summary(m)$p.coeff, NA * summary(m)$edf), edf=c(NA * summary(m)$se[1:m$nsdf], summary(m)$edf),
            std_error=c(summary(m)$se[1:m$nsdf], NA * summary(m)$edf)),
  glance=list(deviance=deviance(m), aic=AIC(m), df_residual=df.residual(m)))
additive("mtcars", "mpg ~ s(hp) + s(wt) | gam", gam(mpg ~ s(hp) + s(wt), data=mtcars))
additive("airquality", "Ozone ~ s(Temp) + s(Wind, k=5) + factor(Month) | gam(weights=Day)",
         gam(Ozone ~ s(Temp) + s(Wind, k=5) + factor(Month), data=air, weights=Day))
additive("airquality", 'Ozone ~ s(Temp) | gam(family="poisson")', gam(Ozone ~ s(Temp), poisson, air))
additive("airquality", "I(Ozone > 30) ~ s(Solar.R, k=5) | gam", gam(I(Ozone > 30) ~ s(Solar.R, k=5), binomial, air))

local <- function(study, m) add("airquality", study, glance=list(deviance=sum(m$weights * residuals(m)^2)))
local("Ozone ~ Temp | loess", loess(Ozone ~ Temp, air))
local("Ozone ~ Wind | loess(span=0.3, degree=0)", loess(Ozone ~ Wind, air, span=0.3, degree=0))
local("Ozone ~ Temp + Wind | loess(span=0.5, degree=1, weights=Day)", loess(Ozone ~ Temp + Wind, air, Day, span=0.5, degree=1))
local("Ozone ~ Temp + Wind + Solar.R | loess(span=2)", loess(Ozone ~ Temp + Wind + Solar.R, air, span=2))

lines <- sapply(cases, toJSON, digits=I(9), auto_unbox=TRUE, na="null")
writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), "answers.json")
