# Who earns over 50,000 dollars? A tree, a forest and a vote of three models, on the 1994 US census.
data("census")
seed(364)

income ~ . | rpart(cp=0.01); rf(ntree=201, mtry=3); ensemble(knn, nb, nn, vote=2)
