"""This package holds what every stage uses: errors, notes, limits, parameters, registries and jobs."""
