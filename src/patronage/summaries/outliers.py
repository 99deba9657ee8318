"""A huge amount may be real. It counts for its own customer, and teaches nothing about others."""

from itertools import pairwise

from patronage.engines.base import Engine

OUTLIER_GAP = 20
"""An amount this many times the next one down is no part of the same population."""
MAX_OUTLIERS = 5


def ordinary_ceiling(engine: Engine, customers: str, amount: str) -> tuple[float, int]:
    """The highest ordinary value of a per-customer SQL `amount`, and how many lie far above it."""
    highest = engine.arrays(f"""
        SELECT {amount} AS amount FROM {customers} WHERE {amount} > 0
        ORDER BY amount DESC LIMIT {3 * MAX_OUTLIERS}""")["amount"]
    candidates = pairwise(highest[: len(highest) // 3 + 1])
    count = max((i + 1 for i, (a, b) in enumerate(candidates) if a > OUTLIER_GAP * b), default=0)
    return (float(highest[count]) if len(highest) else 0.0), count
