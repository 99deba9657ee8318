"""Each kind of result in words, for the terminal."""
