"""A spreadsheet would run a CSV cell such as =1+1, so such text gets an apostrophe in front."""

_FORMULA = "''*[=+@\\t\\r-]"


def harmless(text: str) -> str:
    """DuckDB's SQL. The comparison spares most values the pattern."""
    return f"""CASE WHEN {text} < 'A' AND regexp_matches({text}, '^ *{_FORMULA}')
        THEN '''' || {text} ELSE {text} END"""


def restored(text: str) -> str:
    """DuckDB's SQL that undoes `harmless`."""
    return f"regexp_replace({text}, '^''( *{_FORMULA})', '\\1')"
