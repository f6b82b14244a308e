"""A session runs statements one after another, and keeps their names."""
