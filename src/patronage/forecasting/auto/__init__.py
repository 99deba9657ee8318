"""The default model: the textbooks, corrected by what the log itself shows."""
