# The R side of m3.py: Rscript m3.R CORES default|approximation, in a folder that holds series.csv.
suppressMessages(library(forecast))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv("series.csv")
h <- 18

forecasts <- function(rows) {
  y <- ts(rows$y, frequency = 12)
  arima <- if (arguments[2] == "approximation") auto.arima(y, approximation = TRUE) else auto.arima(y)
  members <- cbind(
    snaive = snaive(y, h)$mean,
    ets = forecast(ets(y), h, PI = FALSE)$mean,
    arima = forecast(arima, h)$mean,
    theta = thetaf(y, h)$mean,
    stl = stlf(y, h)$mean
  )
  predicted <- c(members, apply(members, 1, mean, trim = 0.2))
  data.frame(task = rows$id[1], model = rep(c(colnames(members), "ensemble"), each = h), step = 1:h, predicted)
}

made <- parallel::mclapply(split(table, table$id), forecasts, mc.cores = as.integer(arguments[1]))
write.csv(do.call(rbind, made), stdout(), row.names = FALSE)
