# The R side of m3.py: Rscript m3.R CORES, in the folder that holds its series.
suppressMessages(library(forecast))
cores <- as.integer(commandArgs(trailingOnly = TRUE)[1])

for (kind in split(read.csv("kinds.csv"), ~name)) {
  one <- function(rows) {
    y <- ts(rows$y, frequency = kind$period)
    fits <- list(ets = ets(y), arima = auto.arima(y))
    made <- c(lapply(fits, forecast, kind$horizon, level = 95), list(theta = thetaf(y, kind$horizon, level = 95)))
    do.call(rbind, lapply(names(made), function(model) data.frame(
      task = rows$id[1], model, step = 1:kind$horizon, predicted = c(made[[model]]$mean),
      low_95 = c(made[[model]]$lower), high_95 = c(made[[model]]$upper),
      method = trimws(made[[model]]$method), aicc = c(fits[[model]]$aicc, NA)[1]
    )))
  }
  table <- read.csv(paste0(kind$name, ".csv"))
  made <- parallel::mclapply(split(table, table$id), one, mc.cores = cores)
  write.csv(do.call(rbind, made), paste0("R-", kind$name, ".csv"), row.names = FALSE)
}
