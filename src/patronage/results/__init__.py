"""What a run leaves behind: results in memory, result folders and saved models."""

FORMAT_VERSION = 1
