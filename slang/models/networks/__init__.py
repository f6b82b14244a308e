"""Neural networks, the perceptron and learning vector quantisation."""
