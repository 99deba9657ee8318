"""Why the value moved between two results."""
