"""Discriminant analysis, naive Bayes and support vector machines."""
