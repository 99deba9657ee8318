"""Tell from a header what kind of table this is, and which column plays which role."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from patronage.errors import InputError
from patronage.notes import Note

if TYPE_CHECKING:
    from patronage.reading.sources.source import Source

CUSTOMER = (
    "customer id|cust id|client id|user id|buyer id|account id|member id|donor id|contact id"
    "|subscriber id|shopper id|household id|customer unique id|customer number|customer no"
    "|customer code|member no|member number|customer key|customer ref|client number|account number"
    "|account code|uid|id customer|id client|id cliente|kundennummer|kundennr|kunden id"
    "|klantnummer",
    "customer|cust|client|user|buyer|member|donor|subscriber|kunde|cliente|klant"
    "|email|email address|customer email|buyer email|user email|client email|contact email",
    "billing email",
    "customer name|client name|buyer name|donor name|account|account name",
)
YES = "1([.]0)?|true|t|yes|y|x|wahr|ja"
NO = "0([.]0)?|false|f|no|n|falsch|nein"
MONEY_LIKE = "*amount*|*price*|*revenue*|*total*|*sales*|*betrag*"
HEADER_ROWS = 50
"""How far down a header is looked for."""


@dataclass(frozen=True)
class Layout:
    name: str
    marks: Sequence[str]
    """Columns that together identify the layout. With none, it fits any header."""
    columns: Mapping[str, Sequence[str]]
    """For each role, column names from best to worst. Those of equal rank are written `a|b`."""
    words: Mapping[str, str] = field(default_factory=dict)
    """For each meaning, such as `failed`, a pattern that a whole cell matches in lower case."""
    ledger: bool = False
    """Whether money paid out is listed beside money taken."""

    @property
    def notes(self) -> list[Note]:
        return [Note("layout", f"Read as an export of {self.name}.")] * bool(self.marks)

    def says(self, column: str, meaning: str) -> str:
        """SQL for whether a text column has that meaning."""
        return is_yes(column, self.words[meaning]) if meaning in self.words else "FALSE"


@dataclass(frozen=True)
class Columns:
    """The source's column for each role that it has."""

    layout: Layout
    names: dict[str, str]

    def __contains__(self, role: str) -> bool:
        return role in self.names


def plain(name: str) -> str:
    """A name less what people vary: case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def recognise(source: "Source", layouts: Iterable[Layout]) -> Layout:
    present = set(map(plain, source.header))
    return next(one for one in layouts if present.issuperset(map(plain, one.marks)))


def matching(header: Sequence[str], names: str) -> list[str]:
    """The columns called one of `a|b|*c*`, perhaps with a unit, as in `Total (EUR)`."""
    wanted = ["*".join(map(plain, name.split("*"))) for name in names.split("|")]
    unit = r"\s*[(\[].*[)\]]$|[ _](usd|eur|gbp|cad|aud|chf|utc)$|\s\d+ ?%$"

    def is_wanted(name: str) -> bool:
        key = plain(name)
        return key in wanted or any(fnmatchcase(key, one) for one in wanted if "*" in one)

    return list(filter(is_wanted, header)) or [
        name for name in header if is_wanted(re.sub(unit, "", name, flags=re.I))
    ]


def choose(
    source: "Source",
    layout: Layout,
    role: str,
    given: str | None = None,
    option: str | None = None,
    required: bool = False,
) -> str | None:
    """The column for a role: the user's, who may say `none`, or else the one of highest rank."""
    if given == "none" and not required and given not in source.header:
        return None
    if given:
        return source.find(given, option or role)
    for names in layout.columns.get(role, ()):
        found = list(dict.fromkeys(matching(source.header, names)))
        if len(found) > 1 and (option or not layout.marks):
            way_out = f"Choose one with {option}." if option else "Rename or remove one."
            raise InputError(
                f"{source.name}: the {role.replace('_', ' ')} could be in "
                f"{' or '.join(map(repr, found))}. {way_out}"
            )
        if found:
            return found[0]
    if required:
        way_out = f"Name it with {option}." if option else "Add one."
        raise InputError(
            f"{source.name}: found no {role.replace('_', ' ')} column. {way_out} "
            f"The columns are {listed(source.header)}."
        )
    return None


def column_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def is_yes(column: str, words: str = YES) -> str:
    """SQL for whether a text column holds one of the words."""
    return f"regexp_like(lower(coalesce({column}, '')), '^({words})$')"


def listed(names: Sequence[str], most: int = 25) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """Which row names the columns, below any title, export details or group names."""
    top = rows[:HEADER_ROWS]
    known = {plain(name) for names in CUSTOMER for name in names.split("|")}
    reach = [max((i + 1 for i, cell in enumerate(row) if cell), default=0) for row in top]
    usual = sorted(filter(None, reach[len(top) // 2 :])) or [0]
    width = usual[len(usual) // 2]
    for position, row in enumerate(top):
        names = set(filter(None, row))
        below = top[position + 1] if position + 1 < len(top) else []
        if len(set(filter(None, below))) > len(names) and not re.search("[0-9]", "".join(below)):
            continue  # Names for groups of columns, over the columns' own.
        # One name may be missing, over an index or in the corner of a triangle.
        if len(names) >= max(width - 1, 2) and reach[position] >= width and not _is_detail(row):
            return position
        if len(names) > max(width / 2, 2) and known.intersection(map(plain, names)):
            return position
    return next((position for position, cells in enumerate(reach) if cells), 0)


def _is_detail(row: Sequence[str]) -> bool:
    """Such as `Exported:,2025-03-31`."""
    return row[0].endswith(":") or row[0].startswith("sep=")


def is_units_row(row: Sequence[str], below: Sequence[str]) -> bool:
    """Words alone, over a row with figures."""
    has_figures = [bool(re.search("[0-9]", "".join(cells))) for cells in (row, below)]
    return any(row) and has_figures == [False, True]
