"""This package gives the REPL and editors completion, signatures and hover for unfinished text."""
