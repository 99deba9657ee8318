"""Customers' traits as numbers for the fitter, and the fitted effects as sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from patronage.arrays import Array, Batch, Parameters
from patronage.engines.base import Engine, number
from patronage.errors import InputError
from patronage.fitting.fitter import Estimate
from patronage.fitting.likelihood import Effects

MIN_LEVEL_CUSTOMERS = 20
MAX_LEVELS = 30
MAX_NUMERIC_LEVELS = 12
"""A numeric column with at most this many values, such as a store number, is a category."""
PRIOR_SD = 1.0
Signs = Mapping[str, Mapping[str, int]]

_WORDS = {
    "purchasing": "purchase rate",
    "dropout": "rate of leaving",
    "spend": "spend per purchase",
    "churn": "rate of cancelling",
}


@dataclass(frozen=True)
class Covariate:
    """A category with `levels`, the commonest first, or else a number with a mean and spread.

    Rare levels share one further effect. Without any in the fit, a level never seen is average.
    """

    name: str
    levels: Sequence[str] = ()
    shares: Sequence[float] = ()
    """Of each level, then of the rare ones together if they are enough to measure."""
    mean: float = 0.0
    sd: float = 1.0

    @property
    def labels(self) -> list[str]:
        if not self.levels:
            return [f"{self.sd:.3g} higher"]
        names = [level or "(missing)" for level in self.levels]
        return [*names, "(other)"][1 : len(self.shares)]

    def design(self, codes: Array) -> Array:
        if not self.levels:
            return codes[:, None]
        table = np.vstack([np.eye(len(self.shares)) - self.shares, np.zeros(len(self.shares))])
        return table[codes, 1:]


def learn(engine: Engine, table: str, traits: Sequence[str], names: Sequence[str]) -> "Covariates":
    """Describe the columns `names`, which `table` holds as `trait_i` in the order of `traits`."""
    return Covariates(tuple(_learn(engine, table, _column(traits, n), n) for n in names))


def _column(traits: Sequence[str], name: str) -> str:
    if name not in traits:
        raise InputError(f"The model needs the column {name!r}. Read the data with it kept.")
    return f"trait_{traits.index(name)}"


def _numeric(column: str) -> str:
    value = f"TRY_CAST({column} AS DOUBLE)"
    return f"CASE WHEN abs({value}) < 1e100 THEN {value} END"


def _learn(engine: Engine, table: str, column: str, name: str) -> Covariate:
    value = _numeric(column)
    seen = engine.row(f"""
        SELECT count(*) AS customers, count(nullif({column}, '')) AS given,
            count({value}) AS numbers, count(DISTINCT {value}) AS variety,
            avg({value}) AS mean, stddev_pop({value}) AS sd
        FROM {table}""")
    if seen["numbers"] == seen["given"] and seen["variety"] > MAX_NUMERIC_LEVELS:
        return Covariate(name, mean=float(f"{seen['mean']:.10g}"), sd=float(f"{seen['sd']:.10g}"))
    common = engine.fetch(f"""
        SELECT {column} AS level, count(*) AS n FROM {table} GROUP BY {column}
        HAVING count(*) >= {MIN_LEVEL_CUSTOMERS} ORDER BY n DESC, level LIMIT {MAX_LEVELS}""")
    counts = common["n"].to_pylist()
    if (rare := seen["customers"] - sum(counts)) >= MIN_LEVEL_CUSTOMERS:
        counts.append(rare)
    if len(counts) < 2:
        raise InputError(
            f"The column {name!r} cannot explain anything: it needs two or more values that "
            f"{MIN_LEVEL_CUSTOMERS} customers each share. Leave it out, or group its values."
        )
    return Covariate(name, common["level"].to_pylist(), [n / sum(counts) for n in counts])


@dataclass(frozen=True)
class Covariates:
    """Empty for a plain model. Works on the columns `code_0`, `code_1`... that `encode` adds."""

    each: tuple[Covariate, ...] = ()

    @property
    def names(self) -> list[str]:
        return [covariate.name for covariate in self.each]

    @property
    def codes(self) -> list[str]:
        return [f"code_{i}" for i in range(len(self.each))]

    def encode(self, engine: Engine, table: str, traits: Sequence[str]) -> str:
        """`table` with a code column per covariate. Levels travel as data, never as SQL text."""
        for covariate, code in zip(self.each, self.codes, strict=True):
            column, count = _column(traits, covariate.name), len(covariate.levels)
            if covariate.levels:
                levels = engine.upload(pa.table({"level": covariate.levels, "code": range(count)}))
                value, join = f"coalesce(code, {count})", f"LEFT JOIN {levels} ON {column} = level"
            else:
                z = f"({_numeric(column)} - {number(covariate.mean)}) / {number(covariate.sd)}"
                value, join = f"greatest(-4, least(4, coalesce({z}, 0)))", ""
            table = f"(SELECT t.*, {value} AS {code} FROM {table} AS t {join})"
        return engine.keep(f"SELECT * FROM {table} ORDER BY customer_id") if self.each else table

    def design(self, rows: Batch) -> Array:
        return np.hstack([c.design(rows[n]) for c, n in zip(self.each, self.codes, strict=True)])

    def effects(self, signs: Signs) -> Effects | None:
        width = sum(len(covariate.labels) for covariate in self.each)
        return Effects(self.design, width, signs, PRIOR_SD) if self.each else None

    def parameters(self, estimate: Estimate, signs: Signs, rows: Batch) -> Parameters:
        """Each customer's own parameters."""
        own: dict[str, Any] = dict(estimate.parameters)
        for process, coefficients in estimate.coefficients.items():
            shift = self.design(rows) @ coefficients
            if len(signs[process]) > 1:  # Beta shapes are costly per distinct pair: keep them few.
                shift = np.round(shift, 2)
            for name, sign in signs[process].items():
                own[name] = own[name] * np.exp(sign * shift)
        return own

    def describe(self, estimate: Estimate, signs: Signs, level: float) -> Iterator[dict[str, Any]]:
        """A row per effect: a ratio with its interval, and a sentence."""
        columns = [(covariate, label) for covariate in self.each for label in covariate.labels]
        for process, coefficients in estimate.coefficients.items():
            # Opposite shifts of two beta shapes move the odds twice as far.
            power, errors = len(signs[process]), estimate.coefficient_errors[process]
            for (covariate, label), mean, error in zip(columns, coefficients, errors, strict=True):
                reach = ndtri((1 + level) / 2) * min(error, PRIOR_SD)
                low, ratio, high = np.exp(power * (mean + reach * np.array([-1, 0, 1]))).tolist()
                base = covariate.levels[0] or "(missing)" if covariate.levels else "average"
                verdict = " That may be chance." if low <= 1 <= high else ""
                yield {
                    "covariate": covariate.name,
                    "level": label,
                    "compared_with": base,
                    "acts_on": process,
                    "ratio": ratio,
                    "ratio_low": low,
                    "ratio_high": high,
                    "in_words": f"With {covariate.name} {label}, the {_WORDS[process]} is "
                    f"{abs(ratio - 1):.0%} {'higher' if ratio > 1 else 'lower'} than with {base} "
                    f"({level:.0%} range {low - 1:+.0%} to {high - 1:+.0%}).{verdict}",
                }

    def to_list(self) -> list[dict[str, Any]]:
        return [asdict(covariate) for covariate in self.each]

    @classmethod
    def from_list(cls, saved: Sequence[Mapping[str, Any]]) -> "Covariates":
        return cls(tuple(Covariate(**covariate) for covariate in saved))
