"""These learners model rows that follow one another."""
