"""The calls that users make. Each runs the other folders in turn, and returns a result."""
