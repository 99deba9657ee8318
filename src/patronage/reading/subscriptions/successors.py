"""Customers with several subscriptions: one that runs on, a change of plan, or a return."""

from patronage.engines.base import Engine
from patronage.notes import Note, counted

SEAM_DAYS = 3
"""A subscription that starts this near to the end of another takes its place."""


def link(engine: Engine, table: str, traits: list[str]) -> tuple[str, list[Note]]:
    """`table` with unbroken runs on the same terms made one row, and `switched` set."""
    terms = ", ".join(["customer_id", "months", "days", "price", *traits])
    in_turn = f"PARTITION BY {terms} ORDER BY start_day, end_day NULLS LAST, switched"
    runs = engine.keep(f"""
        SELECT {terms}, min(start_day) AS start_day, max(switched) AS switched, count(*) AS lines,
            CASE WHEN count(end_day) = count(*) THEN max(end_day) END AS end_day
        FROM (
            SELECT *, sum(opens) OVER ({in_turn} ROWS UNBOUNDED PRECEDING) AS run FROM (
                SELECT *, CASE WHEN abs(start_day - lag(end_day) OVER ({in_turn})) <= {SEAM_DAYS}
                    THEN 0 ELSE 1 END AS opens
                FROM {table}) AS opened
        ) AS numbered GROUP BY {terms}, run""")
    linked = engine.keep(f"""
        SELECT {terms}, start_day, end_day, lines, followed, replaced,
            greatest(switched, replaced) AS switched
        FROM (
            SELECT r.*, CASE WHEN gap IS NULL THEN 0 ELSE 1 END AS followed,
                CASE WHEN gap <= {SEAM_DAYS} THEN 1 ELSE 0 END AS replaced
            FROM {runs} AS r LEFT JOIN (
                SELECT a.customer_id AS who, a.start_day AS since, a.end_day AS until,
                    min(b.start_day - a.end_day) AS gap
                FROM {runs} AS a JOIN {runs} AS b ON a.customer_id = b.customer_id
                    AND b.start_day > a.start_day AND b.start_day >= a.end_day - {SEAM_DAYS}
                GROUP BY a.customer_id, a.start_day, a.end_day
            ) AS later ON customer_id = who AND start_day = since AND end_day = until) AS t""")
    engine.drop(runs)
    seen = engine.row(f"""
        SELECT CAST(sum(lines - 1) AS BIGINT) AS continued,
            CAST(sum(replaced) AS BIGINT) AS switched,
            CAST(sum(followed - replaced) AS BIGINT) AS returned FROM {linked}""")
    words = {
        "continued": "carried straight on from another on the same terms, and counted as one",
        "switched": "gave way to another plan, which does not count as leaving",
        "returned": "ended, but the customer came back later and counts as new from then",
    }
    return linked, [
        Note(reason, f"{counted(seen[reason], 'subscription')} {text}.", seen[reason])
        for reason, text in words.items()
        if seen[reason]
    ]
