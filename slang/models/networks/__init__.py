"""This package holds the neural network, the perceptron and learning vector quantisation."""
