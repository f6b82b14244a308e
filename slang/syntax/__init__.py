"""From the text of a spec to a frozen tree with source spans."""
