"""Reports turn a study's result into tidy tables, and into the blocks that show them."""
