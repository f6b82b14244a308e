# Ozone is skewed, so its mean, its quantiles and its grades tell different stories.
data(airquality |> drop_na)

Ozone ~ Temp + Wind | lm; rlm; rq(tau=c(0.5, 0.9)) | coef
cut(Ozone, c(0, 20, 60, 200)) ~ Temp + Wind | polr | coef; glance
