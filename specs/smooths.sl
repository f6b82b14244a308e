# A curve for sunlight and a surface for temperature and wind, with their smoothness chosen by REML.
data("airquality")
log(Ozone) ~ s(Solar.R) + te(Temp, Wind) | gam(method="REML") | coef; smooths
