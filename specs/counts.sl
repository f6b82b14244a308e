# Ozone readings are whole numbers that vary far more than Poisson counts. Which model allows for that?
data("airquality")

fit <- Ozone ~ Temp + Wind + factor(Month)
  | poisson = glm(family=poisson); quasi = glm(family=quasipoisson); glm.nb; gamma = glm(family=Gamma(link="log"))
  | cv(10)

scores(fit)
glance(fit$glm.nb)

# Rate ratios with profile bounds, and the months compared at the same weather.
coef(fit$glm.nb, exponentiate=TRUE)
drop1(fit$glm.nb)
emmeans(fit$glm.nb, Month, type="response")
