"""What every stage uses: errors, notes, limits, parameters, the registry, jobs, threads and kernels."""
