# Ozone on days that are grouped in months. Each month gets its own intercept.
data("airquality")
plain <- log(Ozone) ~ Temp + Wind + (1 | Month) | lmer
coef(plain); variances(plain); ranef(plain)

# How well does it predict a month that it has not seen?
log(Ozone) ~ Temp + Wind + (1 | Month) | lmer; null | cv(5, group=Month); scores

# Counts, with an intercept for each day too, which takes up their overdispersion.
Ozone ~ Temp + Wind + (1 | Month / Day) | glmer(family=poisson) | coef; variances
