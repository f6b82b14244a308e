read <- function(name) data.table::fread(name, drop = "education", stringsAsFactors = TRUE, data.table = FALSE)
train <- read("train.csv")
test <- rbind(train[0, ], read("test.csv"))
say <- function(name, predicted) cat(name, mean(as.character(predicted) == test$income), "\n")
say("glm", levels(train$income)[1 + (predict(glm(income ~ ., binomial, train), test) > 0)])
say("rpart", predict(rpart::rpart(income ~ ., train, xval = 0), test, type = "class"))
say("ranger", predict(ranger::ranger(income ~ ., train, num.trees = 200), test)$predictions)
say("naiveBayes", predict(e1071::naiveBayes(income ~ ., train), test))
for (name in names(Filter(is.numeric, train))) {
  test[[name]] <- (test[[name]] - mean(train[[name]])) / sd(train[[name]])
  train[[name]] <- c(scale(train[[name]]))
}
say("nnet", predict(nnet::nnet(income ~ ., train, size = 5, trace = FALSE), test, type = "class"))
