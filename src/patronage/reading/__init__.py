"""From whatever the user has to clean rows inside an engine, with an account of every row."""
