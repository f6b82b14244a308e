# What does a patch of an image show? C4.5 against a random forest, scored on a separate test set.
data("segment")

class ~ . | c45; rf(ntree=100) | holdout(test="segment_test")
