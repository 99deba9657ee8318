"""From the cells of an export to a subscriber list or cohort counts."""
