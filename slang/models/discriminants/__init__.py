"""This package holds discriminant analysis, naive Bayes and support vector machines."""
