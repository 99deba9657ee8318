"""Turn the cells of a source into text, ids, days and numbers."""
