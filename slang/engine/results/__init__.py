"""Results are what a study finds. They are worked out when something asks for them."""
