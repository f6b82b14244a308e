# R for width.py; width_worker.py describes the lines in and out. Matrices are built before the clock starts.
options(warn = -1)
cores <- as.integer(commandArgs(TRUE)[1])
loaded <- new.env()

read <- function(path) {
  if (!requireNamespace("data.table", quietly = TRUE)) return(read.csv(path, stringsAsFactors = TRUE))
  data.table::fread(path, stringsAsFactors = TRUE, data.table = FALSE, nThread = cores)
}

tables <- function(stem) {
  if (is.null(loaded[[stem]])) {
    train <- read(paste0(stem, ".csv"))
    test <- read(paste0(stem, "-test.csv"))
    for (name in names(Filter(is.factor, train))) test[[name]] <- factor(test[[name]], levels(train[[name]]))
    design <- function(rows) {
      x <- rows[names(rows) != "y"]
      if (all(vapply(x, is.numeric, TRUE))) return(as.matrix(x))
      model.matrix(~., model.frame(~., x, na.action = na.pass))[, -1]
    }
    loaded[[stem]] <- list(stem = stem, train = train, test = test, y = train$y, x = design(train), new = design(test))
  }
  loaded[[stem]]
}

family_of <- function(y) if (!is.factor(y)) "gaussian" else if (nlevels(y) == 2) "binomial" else "multinomial"
net <- function(fit, ...) function(d) {
  model <- getExportedValue("glmnet", fit)(d$x, d$y, family = family_of(d$y), ...)
  predict(model, d$new, type = if (is.factor(d$y)) "class" else "response")
}
second_if <- function(d, is_second) levels(d$y)[1 + is_second]
ahead <- function(method) function(d) method(ts(d$y, frequency = 12))
rmse <- function(actual, predicted) sqrt(mean((actual - predicted)^2, na.rm = TRUE))
linear <- function(d) lm(y ~ ., d$train)
held_out <- function(d, rows) rmse(d$y[-rows], cbind(1, d$x[-rows, , drop = FALSE]) %*% .lm.fit(cbind(1, d$x[rows, ]), d$y[rows])$coefficients)
loglik <- function(fit) function(d) c(logLik(fit(d$train)))
statistic <- function(test) function(d) unname(test(d$train)$statistic)
survival <- survival::Surv(time, status) ~ x1 + x2 + x3 + arm
tree <- function(d) rpart::rpart(y ~ ., d$train)

peers <- list(
  "lm/R lm" = function(d) predict(linear(d), d$test),
  "glm/R glm" = function(d) second_if(d, predict(glm(y ~ ., binomial, d$train), d$test) > 0),
  "multinom/R multinom" = function(d) predict(nnet::multinom(y ~ ., d$train, trace = FALSE), d$test),
  "step/R step" = function(d) predict(step(lm(y ~ ., d$train), trace = 0), d$test),
  "ridge/R glmnet" = net("glmnet", alpha = 0, lambda = 0.1),
  "lasso/R glmnet" = net("glmnet", lambda = 0.01),
  "lasso-multinomial/R glmnet" = net("glmnet", lambda = 0.01),
  "glmnet/R cv.glmnet" = net("cv.glmnet", alpha = 0.5),
  "lasso-sparse/R cv.glmnet, sparse" = function(d) {
    design <- function(rows) Matrix::sparse.model.matrix(y ~ ., rows)[, -1]
    net("cv.glmnet")(list(x = design(d$train), new = design(d$test), y = d$y))
  },
  "subsets/R leaps" = function(d) {
    search <- leaps::regsubsets(d$x, d$y, nvmax = ncol(d$x))
    slopes <- coef(search, which.min(summary(search)$bic))
    slopes[1] + d$new[, names(slopes)[-1]] %*% slopes[-1]
  },
  "pls/R pls" = function(d) predict(pls::plsr(y ~ ., 5, data = d$train), d$test, ncomp = 5),
  "rlm/R MASS" = function(d) predict(MASS::rlm(y ~ ., d$train), d$test),
  "rq/R quantreg" = function(d) {
    fit <- quantreg::rq(y ~ ., data = d$train, method = "fn")
    summary(fit, se = "nid")
    predict(fit, d$test)
  },
  "mda/R mda" = function(d) predict(mda::mda(y ~ ., d$train), d$test),
  "lmer/R lme4" = loglik(function(t) lme4::lmer(y ~ x1 + x2 + (1 | site), t)),
  "glmer/R lme4" = loglik(function(t) lme4::glmer(status ~ x1 + x2 + (1 | site), t, binomial)),
  "glm.nb/R MASS" = loglik(function(t) MASS::glm.nb(count ~ x1 + x2 + arm, t)),
  "polr/R MASS" = loglik(function(t) MASS::polr(grade ~ x1 + x2 + arm, t, Hess = TRUE)),
  "aov/R aov" = function(d) summary(aov(y ~ arm * grade, d$train)),
  "coxph/R survival" = loglik(function(t) survival::coxph(survival, t)),
  "survreg/R survival" = loglik(function(t) survival::survreg(survival, t)),
  "survfit/R survival" = function(d) {
    arms <- survival::Surv(time, status) ~ arm
    list(survival::survfit(arms, d$train), survival::survdiff(arms, d$train))
  },
  "t.test/R t.test" = statistic(function(t) t.test(y ~ arm, t)),
  "wilcox.test/R wilcox.test" = statistic(function(t) wilcox.test(y ~ arm, t)),
  "kruskal.test/R kruskal.test" = statistic(function(t) kruskal.test(y ~ grade, t)),
  "chisq.test/R chisq.test" = statistic(function(t) chisq.test(t$grade, t$arm)),
  "fisher.test/R fisher.test" = function(d) fisher.test(d$train$status, d$train$arm),
  "granger/R lmtest" = function(d) lmtest::grangertest(d$train$x1, d$y)$F[2],
  "croston/R forecast" = ahead(function(y) forecast::croston(y, 12)),
  "gam/R mgcv" = function(d) predict(mgcv::gam(y ~ s(x1) + s(x2) + s(x3) + x4, data = d$train), d$test),
  "loess/R loess" = function(d) predict(loess(y ~ x1 + x2, d$train, statistics = "none"), d$test),
  "rpart/R rpart" = function(d) predict(tree(d), d$test, type = "class"),
  "rf/R ranger" = function(d) {
    forest <- ranger::ranger(x = d$train[names(d$train) != "y"], y = d$y, num.trees = 50, num.threads = cores)
    predict(forest, d$test, num.threads = cores)$predictions
  },
  "gbm/R gbm" = function(d) {
    x <- d$train[names(d$train) != "y"]
    if (nlevels(d$y) > 2) {
      model <- gbm::gbm.fit(x, d$y, distribution = "multinomial", shrinkage = 0.1, verbose = FALSE)
      return(levels(d$y)[max.col(predict(model, d$test[names(x)], 100)[, , 1])])
    }
    model <- gbm::gbm.fit(x, as.integer(d$y) - 1, shrinkage = 0.1, verbose = FALSE)
    second_if(d, predict(model, d$test[names(x)], 100) > 0)
  },
  "knn/R class" = function(d) {
    x <- scale(d$x)
    class::knn(x, scale(d$new, attr(x, "scaled:center"), attr(x, "scaled:scale")), d$y, 5)
  },
  "nb/R e1071" = function(d) predict(e1071::naiveBayes(d$train[names(d$train) != "y"], d$y), d$test),
  "nn/R nnet" = function(d) predict(nnet::nnet(y ~ ., d$train, size = 5, trace = FALSE), d$test, type = "class"),
  "svm/R e1071" = function(d) predict(e1071::svm(d$x, d$y, probability = TRUE), d$new, probability = TRUE),
  "lda/R MASS" = function(d) predict(MASS::lda(d$x, d$y), d$new)$class,
  "qda/R MASS" = function(d) predict(MASS::qda(d$x, d$y), d$new)$class,
  "lvq/R class" = function(d) class::lvqtest(class::olvq1(d$x, d$y, class::lvqinit(d$x, d$y, 50)), d$new),
  "kmeans/R kmeans" = function(d) kmeans(d$x, 8, nstart = 5)$tot.withinss,
  "hclust/R hclust" = function(d) hclust(dist(d$x)),
  "pca/R prcomp" = function(d) prcomp(d$x),
  "svd/R svd" = function(d) svd(d$x),
  "gmm/R mclust" = function(d) mclust::mclustBIC(d$x, 8, verbose = FALSE),
  "glasso/R glasso" = function(d) glasso::glasso(cov(d$x), 0.1),
  "apriori/R arules" = function(d) arules::apriori(d$train, control = list(verbose = FALSE)),
  "theta/R forecast" = ahead(function(y) forecast::thetaf(y, 12)),
  "stl/R forecast" = ahead(function(y) forecast::stlf(y, 12)),
  "ets/R forecast" = ahead(function(y) forecast::forecast(forecast::ets(y), 12)),
  "arima/R forecast" = ahead(function(y) forecast::forecast(forecast::auto.arima(y, approximation = TRUE), 12)),
  "balance/R MASS" = function(d) {
    rows <- unlist(lapply(split(seq_along(d$y), d$y), sample, min(table(d$y))))
    predict(MASS::lda(d$x[rows, ], d$y[rows]), d$new)$class
  },
  "bootstrap/R .lm.fit" = function(d) mean(replicate(20, held_out(d, sample(length(d$y), replace = TRUE)))),
  "residuals/R lm" = function(d) cooks.distance(lm(y ~ ., d$train[sample(length(d$y), 0.8 * length(d$y)), ])),
  "cptable/R rpart" = function(d) tree(d)$cptable,
  "read-csv/R fread" = function(d) data.table::fread(paste0(d$stem, ".csv"), nThread = cores),
  "read-dta/R foreign" = function(d) foreign::read.dta(paste0(d$stem, ".dta")),
  "read-sav/R foreign" = function(d) foreign::read.spss(paste0(d$stem, ".sav"), to.data.frame = TRUE)
)

judge <- function(answer, d) {
  if (length(answer) == 1) return(answer)
  if (is.factor(d$y)) mean(as.character(answer) == d$test$y, na.rm = TRUE) else rmse(d$test$y, c(answer))
}

answer_to <- function(key, stem, figure) {
  d <- tables(stem)
  set.seed(1)
  start <- Sys.time()
  answer <- if (key != "load") suppressMessages(peers[[key]](d))
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  paste0(seconds, "\t", if (nzchar(figure)) judge(answer, d))
}

cat(paste(names(peers), collapse = "\t"), "\n", sep = "")
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  parts <- strsplit(paste0(line, "\t"), "\t")[[1]]
  reply <- tryCatch(
    answer_to(parts[1], parts[2], parts[4]),
    packageNotFoundError = function(error) "!not installed",
    error = function(error) paste("!failed:", gsub("\\s+", " ", conditionMessage(error)))
  )
  cat(reply, "\n", sep = "")
  flush(stdout())
}
