"""DuckDB's SQL for text and ids as people mean them."""

from patronage.engines.duck import literal

_BLANK = ("", "-", "--", "\u2013", "\u2014", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT")
_NULL = ("NULL", "null", "None", "<NA>", "\\N")
_GUESTS = ("guest", "anonymous", "unknown", "walk-in", "walk in", "walkin", "cash", "no")
NOBODY = sorted(
    {word.lower() for word in (*_BLANK, *_NULL, "(blank)", "cash sale", "cash sales")} - {"na"}
    | {word + ending for word in _GUESTS for ending in ("", " customer", " user")} - {"cash", "no"}
)
"""What exports write in place of a customer."""
_WIDE_SPACES = "\u00a0\u2007\u202f\u3000\u200b\ufeff"
_SPACES = literal(f" \t\r\n{_WIDE_SPACES}") + " || chr(0)"


def one_of(words: tuple[str, ...] | list[str]) -> str:
    return f"({', '.join(map(literal, words))})"


def trimmed(text: str) -> str:
    """`trim` is slow, and most values can be seen not to need it."""
    wide = literal(_WIDE_SPACES)
    edged = f"""{text} < '!' OR {text}[-1] < '!' OR strlen({text}) > length({text})
        AND (contains({wide}, {text}[1]) OR contains({wide}, {text}[-1]))"""
    return f"CASE WHEN {edged} THEN nullif(trim({text}, {_SPACES}), '') ELSE {text} END"


def value(text: str) -> str:
    """A trimmed date or number, NULL where the cell says that it has none."""
    return f"""CASE WHEN strlen({text}) <= 4 AND {text} IN {one_of(_BLANK + _NULL)} THEN NULL
        ELSE {text} END"""


def is_plain_id(text: str) -> str:
    """A quick test that most ids pass, and that none does which the rules here would change."""
    return f"""({text} >= '0' AND NOT contains({text}, '.') AND NOT contains({text}, '@')
        AND NOT contains({text}, ',') AND strlen({text}) = length({text})
        AND {text}[-1] BETWEEN '0' AND '9')"""


def is_rounded(text: str) -> str:
    """A long number after a spreadsheet has had it, which many customers then share."""
    return f"""CASE WHEN contains({text}, '+')
        THEN regexp_matches({text}, '^[0-9][.,][0-9]+[eE][+][0-9]+$') ELSE false END"""


def identifier(text: str) -> str:
    """A trimmed id. Emails ignore case, and 17850.0 is 17850 after pandas has had it."""
    return f"""CASE WHEN contains({text}, '@') THEN lower({text})
        WHEN ends_with({text}, '.0') THEN regexp_replace({text}, '^([0-9]+)[.]0$', '\\1')
        WHEN ({text} < '0' OR {text} > ':') AND lower({text}) IN {one_of(NOBODY)} THEN NULL
        WHEN strlen({text}) > length({text}) THEN nfc_normalize({text})
        ELSE {text} END"""
