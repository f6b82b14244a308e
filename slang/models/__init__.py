"""This package holds learners and steps. Each family has a folder, and the files here are what they share."""
