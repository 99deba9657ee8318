"""From the cells of an export to clean order rows."""
