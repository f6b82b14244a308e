# Makes the files of tests/data/test_r_files.py. Run it in this folder.
library(haven)

saveRDS(data.frame(
  down = 4:1,
  sorted = sort(c(2.5, 1, 9, 4)),
  doubles = as.character(c(1e5, NA, 0.1 + 0.2, 123456)),
  integers = as.character(c(7L, NA, -1L, 100000L)),
  latin = iconv(c("\u00e9", "a?", "b\\", NA), "UTF-8", "latin1")
), "compact.rds")

saveRDS(tibble::tibble(
  income = labelled_spss(c(100, -99, 400), c(Refused = -99), na_values = -99),
  answer = labelled_spss(c(2, 8, 1), c(yes = 1, no = 2, Unsure = 8), na_range = c(8, Inf)),
  tagged = labelled(c(1, tagged_na("a"), 1), c(one = 1, Absent = tagged_na("a"))),
  text = labelled_spss(c("m", "x", "f"), c(Male = "m", Female = "f"), na_values = "x"),
  month = structure(c(768, NA, -1), format.stata = "%tm")
), "labelled.rds")

d <- data.frame(id = bit64::as.integer64(c("9007199254740993", NA)), n = bit64::as.integer64(c(-5, NA)))
d$z <- scale(c(1, 3), scale = FALSE)
d$m <- cbind(a = 1:2, b = 3:4)
d$inner <- data.frame(x = c(TRUE, NA))
saveRDS(d, "nested.rds")
saveRDS(tibble::tibble(x = list(1, 2:3)), "list.rds")

d <- data.frame(x = c(1, 2, 3, 4), y = c(0L, 1L, NA, 0L), s = c("a b", "", "\u00e9?", "\\"))
model <- glm(y ~ x, binomial, d)
compiled <- compiler::cmpfun(function(x, ...) for (i in 1:2) x <- switch(x, a = 1, function(y) y ~ x))
others <- list(as.raw(c(1, 255)), 1i, sum, `if`, baseenv(), .BaseNamespaceEnv, as.environment("package:stats"))
long <- 1:2e9
suppressWarnings({
  save(model, compiled, others, long, d, file = "workspace.RData", compress = "xz")
  save(compiled, others, d, file = "workspace-text.RData", ascii = TRUE, compress = "bzip2", version = 2)
})
