"""Different currencies are never added up."""

from patronage.engines.base import Engine
from patronage.errors import InputError
from patronage.reading.account import Reason
from patronage.reading.headers import listed


def currencies(engine: Engine, rows: str, column: str) -> list[str]:
    codes: list[str] = engine.fetch(f"""
        SELECT DISTINCT upper({column}) AS code FROM {rows}
        WHERE {column} IS NOT NULL ORDER BY code LIMIT 200""")["code"].to_pylist()
    return codes


def one_currency(name: str, codes: list[str], column: str, wanted: str | None) -> list[Reason]:
    """Which rows to leave out, given the `codes` in use and the one that the user `wanted`."""
    code = (wanted or "").strip().upper()
    if not code and len(codes) > 1:
        raise InputError(
            f"{name} mixes the currencies {listed(codes)}, which cannot be added up. Take one at "
            "a time with --currency. If a column holds converted amounts, name it with --amount "
            "and give --currency any."
        )
    if code in ("", "ANY") or codes == [code]:
        return []
    if code not in codes:
        raise InputError(f"{name} has no rows in {wanted}. It has: {listed(codes) or 'none'}.")
    same = f"hex(upper({column})) = '{code.encode().hex().upper()}'"
    return [Reason("other_currency", f"NOT coalesce({same}, FALSE)", f"not in {code}")]
