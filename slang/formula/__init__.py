"""From a formula and a table to what learners see."""
