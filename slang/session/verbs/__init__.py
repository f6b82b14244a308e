"""These verbs show, write or save something. Those that only shape tables are in `data`."""
