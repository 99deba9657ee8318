"""From order rows to one row per customer, in SQL that every engine runs."""
