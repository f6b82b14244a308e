"""This package turns the blocks of reports into terminal text, pages, pictures, Markdown and JSON."""
