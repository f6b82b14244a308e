# Box and Jenkins's airline passengers: five forecasters and their trimmed mean, scored on the last four years.
data("airpassengers")

fit <- passengers ~ month
  | snaive; ets; arima; theta; stl; ensemble(snaive, ets, arima, theta, stl, trim=0.2)
  | rolling(initial=96, horizon=12); metrics(mase, smape, coverage)

scores(fit)
horizons(fit)
forecast(fit$ensemble, 12, level=c(80, 95))
