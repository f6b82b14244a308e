"""From a tree to a checked plan, with every diagnostic that needs no fitting."""
