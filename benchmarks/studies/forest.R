train <- data.table::fread("train.csv", stringsAsFactors = TRUE)
test <- data.table::fread("test.csv")
forest <- ranger::ranger(y ~ ., train, num.trees = 50, oob.error = FALSE, verbose = FALSE)
mean(predict(forest, test)$predictions == test$y)
