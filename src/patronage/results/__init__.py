"""What a run leaves behind: a result in memory, and its folder."""
