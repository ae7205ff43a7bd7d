"""Rules that the user writes, such as ``worked <= age - 18``. They are parsed, and never run as code."""

import ast
import operator
import re
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from evenhand.bench.synthesis.rules.sums import rounding_error
from evenhand.datasets import InputError
from evenhand.datasets.dataset import as_days
from evenhand.datasets.reading.spelling import find, value_key

LONGEST = 500
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
}
_SIGNS_THAT_HOLD: dict[type, tuple[int, ...]] = {
    ast.Lt: (-1,),
    ast.LtE: (-1, 0),
    ast.Eq: (0,),
    ast.NotEq: (-1, 1),
    ast.GtE: (0, 1),
    ast.Gt: (1,),
}
_GRAMMAR = (
    "A rule has columns, numbers, quoted text, + - * / %, < <= == != >= >, in [...], and, or, not, abs(x), "
    "round(x, places) and empty(column). Put a name with spaces or signs in `backticks`."
)


class DeclaredRule:
    """A condition on each row. It holds where an empty cell leaves it open.

    Parameters
    ----------
    table : DataFrame
        The real rows, which must all keep it.
    times : collection of str
        The columns that are points in time.

    Examples
    --------
    >>> real = pd.DataFrame({"age": [30, 20], "years worked": [12, None]})
    >>> DeclaredRule("`years worked` <= age - 18", real).holds(real.assign(age=25)).tolist()
    [False, True]
    """

    def __init__(self, text: str, table: pd.DataFrame, times: Collection[str] = ()) -> None:
        self.text, self.times, self.rounds_halves_up = text, times, False
        try:
            if len(text) > LONGEST:
                raise InputError(f"It is longer than {LONGEST} characters. Split it into several.")
            self.tree, self.columns = _parse(text, list(table))
            self._check_values(table)
            broken = np.count_nonzero(~self.holds(table))
            if broken:  # NumPy rounds a half to the even digit, and a spreadsheet or a bank away from zero.
                self.rounds_halves_up = True
                broken = min(broken, np.count_nonzero(~self.holds(table)))
        except (InputError, RecursionError, OverflowError) as error:
            raise InputError(f"Cannot use --rule {text[:LONGEST]!r}. {error}") from error
        if broken:
            raise InputError(f"{broken:,} of {len(table):,} real rows break --rule {text!r}. Correct it or them.")

    def __str__(self) -> str:
        return self.text

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        return np.asarray(self._truth(self.tree, table).fillna(True), dtype=bool)

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """Compute the column that stands alone on one side of an equation, which no draw would hit."""
        match self.tree:
            case ast.Compare(first, [ast.Eq()], [second]):
                alone, formula = (first, second) if isinstance(first, ast.Name) else (second, first)
                if isinstance(alone, ast.Name) and (column := table[self.columns[alone.id]]).dtype != "category":
                    result = self._side(formula, alone, table)
                    return {column.name: result.where(~self.holds(table), column)}
        return {}

    def _truth(self, node: ast.expr, table: pd.DataFrame) -> pd.Series:
        """Return true, false or unknown for each row."""
        match node:
            case ast.BoolOp(kind, parts):
                join = operator.and_ if isinstance(kind, ast.And) else operator.or_
                return reduce(join, (self._truth(part, table) for part in parts))
            case ast.UnaryOp(ast.Not(), part):
                return ~self._truth(part, table)
            case ast.Call(ast.Name("empty"), [ast.Name(name)], []):
                return table[self.columns[name]].isna().astype("boolean")
            case ast.Compare(left, [ast.In() | ast.NotIn() as kind], [ast.List(items) | ast.Tuple(items)]) if items:
                is_in = reduce(operator.or_, (self._compare(left, ast.Eq(), item, table) for item in items))
                return is_in if isinstance(kind, ast.In) else ~is_in
            case ast.Compare(left, kinds, others) if all(type(kind) in _SIGNS_THAT_HOLD for kind in kinds):
                links = zip([left, *others], kinds, others, strict=False)
                return reduce(operator.and_, (self._compare(*link, table) for link in links))
        raise InputError(f"It needs a comparison in place of {self._written(node)!r}. {_GRAMMAR}")

    def _compare(self, left: ast.expr, kind: ast.cmpop, right: ast.expr, table: pd.DataFrame) -> pd.Series:
        named = [self.columns[side.id] for side in (left, right) if isinstance(side, ast.Name)]
        if isinstance(kind, ast.Eq | ast.NotEq) and any(table[name].dtype == "category" for name in named):
            first, second = (self._text(side, table) for side in (left, right))
            signs = (first != second).astype(int)
        else:
            first, second = self._side(left, right, table), self._side(right, left, table)
            allowed = rounding_error(table, self.columns.values()) * np.maximum(first.abs(), second.abs())
            signs = np.sign(first - second).mask((first - second).abs() <= allowed, 0)
        return signs.isin(_SIGNS_THAT_HOLD[type(kind)]).astype("boolean").mask(first.isna() | second.isna())

    def _text(self, node: ast.expr, table: pd.DataFrame) -> pd.Series:
        match node:
            case ast.Name(name):
                return table[self.columns[name]].map(value_key, na_action="ignore").astype("str")
            case ast.Constant(value):
                return pd.Series(value_key(value), index=table.index)
        raise InputError(f"It compares categories with {self._written(node)!r}.")

    def _side(self, node: ast.expr, other: ast.expr, table: pd.DataFrame) -> pd.Series:
        """Return one side of a comparison. A date counts days from 1970, so only another date may face it."""
        own, others = self._count_dates(node), self._count_dates(other)
        if isinstance(node, ast.Constant) and others == 1:
            return pd.Series(_day(node.value), index=table.index)
        numbers = self._number(node, table)
        if own != others and not (own == 1 and isinstance(other, ast.Constant)):
            raise InputError(
                f"It compares {self._written(node)!r} with {self._written(other)!r}, of which only one is a date. "
                "Write a date in quotes, as '2021-04-30', and a number without."
            )
        return numbers

    def _count_dates(self, node: ast.expr) -> float:
        """Return the dates that a term adds less those that it subtracts: 1 for a date, and 0 for a number of days."""
        match node:
            case ast.Name(name):
                return self.columns[name] in self.times
            case ast.Constant(str()):
                return 1
            case ast.UnaryOp(ast.USub(), part):
                return -self._count_dates(part)
            case ast.BinOp(left, ast.Add() | ast.Sub() as kind, right):
                return float(_ARITHMETIC[type(kind)](self._count_dates(left), self._count_dates(right)))
            case ast.Call(_, [part, *_]):
                return self._count_dates(part)
        return 0

    def _number(self, node: ast.expr, table: pd.DataFrame) -> pd.Series:
        match node:
            case ast.Name(name) if table[self.columns[name]].dtype != "category":
                return table[self.columns[name]].astype(float)
            case ast.Name(name):
                raise InputError(f"Column {self.columns[name]!r} holds categories, which take only ==, != and in.")
            case ast.Constant(str(value)):
                return pd.Series(_day(value), index=table.index)
            case ast.Constant(int() | float() as value):
                return pd.Series(float(value), index=table.index)
            case ast.UnaryOp(ast.USub(), part):
                return -self._number(part, table)
            case ast.BinOp(left, kind, right) if type(kind) in _ARITHMETIC:
                result = _ARITHMETIC[type(kind)](self._number(left, table), self._number(right, table))
                return result.mask(np.isinf(result))
            case ast.Call(ast.Name("abs"), [part], []):
                return self._number(part, table).abs()
            case ast.Call(ast.Name("round"), [part], []):
                return self._round(self._number(part, table), 0)
            case ast.Call(ast.Name("round"), [part, ast.Constant(int(places))], []):
                return self._round(self._number(part, table), places)
        raise InputError(f"{self._written(node)!r} is no number. {_GRAMMAR}")

    def _round(self, numbers: pd.Series, places: int) -> pd.Series:
        """Round halves as the real rows do. In binary, a half such as 1.005 may fall short by a last bit."""
        return (numbers * (1 + 1e-14) if self.rounds_halves_up else numbers).round(places)

    def _check_values(self, table: pd.DataFrame) -> None:
        """Refuse a category that its column never holds. With a slip of the pen, a rule could hold for every row."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Compare):
                sides = [node.left, *node.comparators]
                columns = [table[self.columns[side.id]] for side in sides if isinstance(side, ast.Name)]
                values = [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
                for column in (column for column in columns if column.dtype == "category"):
                    for value in values:
                        find(f"{column.name!r} value", value, map(str, column.cat.categories))

    def _written(self, node: ast.expr) -> str:
        return re.sub(r"_column_\d+", lambda name: self.columns.get(name[0], name[0]), ast.unparse(node))


def _parse(text: str, columns: list[str]) -> tuple[ast.expr, dict[str, str]]:
    """Return the rule's tree, and the column that each name in it stands for."""
    quoted = {f"_column_{place}": name for place, name in enumerate(re.findall("`([^`]*)`", text))}
    placeholders = iter(quoted)
    try:
        tree = ast.parse(re.sub("`[^`]*`", lambda _: f" {next(placeholders)} ", text).strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError) as error:
        raise InputError(f"It is no expression. {_GRAMMAR}") from error
    functions = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in functions]
    try:
        return tree, {name: find("column", quoted.get(name, name), columns) for name in names}
    except InputError as error:
        raise InputError(f"{error} Put a name with spaces or signs in `backticks`.") from error


def _day(value: object) -> float:
    moment = pd.to_datetime(pd.Series([str(value)]), format="ISO8601", errors="coerce")
    if moment.hasnans:
        raise InputError(f"{value!r} is no date, and no number. Write a date as '2021-04-30'.")
    return float(as_days(moment).iloc[0])
