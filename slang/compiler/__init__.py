"""The compiler turns a syntax tree into a checked study, and fits nothing."""
