"""A result as a page for people: `sections/` says what it holds, the rest how it is shown."""
