"""Completion, signatures and hover for text that is still being typed. The REPL and editors share them."""
