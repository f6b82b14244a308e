"""Learners and steps. Each family has a folder, and the files here are what all of them share."""
