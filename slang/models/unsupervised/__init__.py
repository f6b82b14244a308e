"""This package holds the learners with no target: clusterings, decompositions, outliers, rules and graphs."""
