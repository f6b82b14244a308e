data("train.csv")
income ~ age + education.num + capital.gain + hours.per.week
  | knn(k=seq(5, 50, 5)); rf(ntree=c(20, 40, 80)) | cv(5); metrics(accuracy); scores
