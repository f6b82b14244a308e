# Answers each job in jobs.tsv with a line of numbers, or of "error" and R's message. See run.py.

suppressMessages(for (name in c("MASS", "class", "e1071", "gbm", "glmnet", "mclust", "mgcv", "nnet", "rpart", "survival")) {
  library(name, character.only = TRUE)
})

both <- function(p) if (NCOL(p) == 1) c(1 - p, p) else p
family_of <- function(y) if (!is.factor(y)) "gaussian" else if (nlevels(y) > 2) "multinomial" else "binomial"
votes <- function(train, test, y, k) attr(knn(train, test, y, k, prob = TRUE), "prob")

j48 <- function(f, train, test) {
  files <- c(tempfile(fileext = ".arff"), tempfile(fileext = ".arff"))
  on.exit(unlink(files))
  columns <- c(all.vars(f)[-1], "y")
  foreign::write.arff(train[columns], files[1])
  foreign::write.arff(test[columns], files[2])
  weka <- c("-XX:TieredStopAtLevel=1", "-cp", Sys.getenv("WEKA_JAR", "/usr/share/java/weka.jar"))
  options <- c("-t", files[1], "-T", files[2], "-p", "0", "-distribution")
  lines <- grep("*", system2("java", c(weka, "weka.classifiers.trees.J48", options), TRUE), fixed = TRUE, value = TRUE)
  shares <- sub("*", "", sub(".* ", "", trimws(lines)), fixed = TRUE)
  do.call(rbind, lapply(strsplit(shares, ","), as.numeric))
}

answer <- function(job) {
  rows <- read.csv(job$file, stringsAsFactors = TRUE, na.strings = "")
  train <- rows[!rows$held, ]
  test <- rows[rows$held, ]
  f <- as.formula(job$formula)
  X <- function(table) model.matrix(f, table)[, -1, drop = FALSE]
  set.seed(1)
  sprintf("%.17g", eval(str2lang(job$r)))
}

setwd(commandArgs(TRUE))
jobs <- read.delim("jobs.tsv", quote = "")
for (job in split(jobs, seq_len(nrow(jobs)))) {
  found <- tryCatch(suppressWarnings(answer(job)), error = function(e) c("error", gsub("\\s+", " ", e$message)))
  cat(job$key, found, "\n", file = "answers.txt", append = TRUE)
}
