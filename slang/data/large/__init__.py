"""This package holds tables that are too large to keep in memory, and are passed over in batches."""
