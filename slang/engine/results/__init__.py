"""What a study has found, worked out when something asks for it."""
