"""This package writes a fitted model as SQL or ONNX.

A model is translated once, into the operations of `graph`. Each format then only has to spell those.
"""
