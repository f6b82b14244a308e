"""This package turns the text of a spec into an immutable tree whose nodes know their source spans."""
