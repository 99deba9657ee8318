"""The `value` job: from a forecast to what each customer, and the whole base, is worth."""
