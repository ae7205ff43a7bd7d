"""``evenhand generate``: a synthetic table in the shape of a real one, judged on real rows that were held out."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.bench.synthesis.originals import read_originals
from evenhand.bench.synthesis.people import by_person
from evenhand.bench.synthesis.plain_reading import NEEDS_YES_OR_NO, bundled_table
from evenhand.bench.synthesis.private import generate_privately
from evenhand.bench.synthesis.quality import HELD_OUT, measure_quality
from evenhand.bench.synthesis.rules.declared import DeclaredRule
from evenhand.bench.synthesis.synthetic import Synthetic
from evenhand.bench.synthesis.useless_teacher import gap_within_noise, useless_rule, why_useless
from evenhand.bench.synthesis.whole_rows import WholeRows
from evenhand.datasets import Dataset, InputError, from_file, from_frame
from evenhand.datasets.errors import LIMITS
from evenhand.datasets.layout import Layout
from evenhand.datasets.reading.files.formats import STANDARD_INPUT, table_name
from evenhand.datasets.reading.frame import source_of
from evenhand.datasets.reading.options import Options, as_list
from evenhand.datasets.sharing import Memo
from evenhand.datasets.splits import three_way
from evenhand.methods import Generator, get_method
from evenhand.methods.generators.private.gate import Budget, require_opendp
from evenhand.methods.generators.private_teacher import PrivateTeacher
from evenhand.methods.parameters import check_parameters, require_known
from evenhand.methods.spec import parse_spec
from evenhand.reports.tables.spec import id_of

DEFAULTS = {"keep_share": True}
"""Where a generator has these parameters, a table to hand out wants other defaults than a study does."""


def generate(
    data: Any,
    *,
    method: str | type[Generator] | None = None,
    rows: int | None = None,
    seed: int = 0,
    rule: str | Sequence[str] = (),
    labels: Literal["drawn", "exact"] = "drawn",
    epsilon: float | None = None,
    delta: float | None = None,
    most_rows: int | None = None,
    **columns: Any,
) -> Synthetic:
    """Fit a generator on four fifths of a table's people, sample from it, and judge it on the other fifth.

    Parameters
    ----------
    data : Dataset, table or path
        A Dataset is from ``load``, ``from_file`` or ``from_frame``. The others need those functions' keywords.
    method : str or class, optional
        A generator's id, with any settings: ``"fair-teacher:gap=0.05"``. With ``epsilon`` it is ``private-teacher``.
    rows : int, optional
        By default, as many as the real table has.
    rule : str or list of str
        What holds in every row, beyond the rules that are found: ``"worked <= age - 18"``.
    labels : {"drawn", "exact"}
        Whether a teacher's labels are drawn around its rule, and so are as noisy as real ones, or are its decisions.
    epsilon, delta : float, optional
        The guarantee of differential privacy. δ is 1e-9 by default.
    most_rows : int, optional
        With ``epsilon`` and a person column, how many of a person's rows count. It is 1 by default.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> generate(load("german"), rows=500).table.shape[0]
    500
    """
    budget = {"epsilon": epsilon, "delta": delta, "most_rows": most_rows}
    _check_options(rows, seed, labels)
    generator = choose_generator(method, seed, budget)
    if "label" in columns and not isinstance(data, Dataset) and not isinstance(generator, PrivateTeacher):
        data, columns = (from_file if isinstance(data, str | PathLike) else from_frame)(data, **columns), {}
    _check_table(data, columns)
    method = method if isinstance(method, str) and method else generator.id
    call = f"generate(data, {method=}, {rows=}, {seed=}, rule={list(map(str, as_list(rule)))}, {labels=}"
    if isinstance(generator, PrivateTeacher):
        if as_list(rule):
            raise InputError("--rule does not go with --epsilon. Filter the finished table, which costs no privacy.")
        source, options, name = _source(data, columns)
        call += "".join(f", {key}={value}" for key, value in budget.items()) + ") in Python"
        with threadpool_limits(1):
            return generate_privately(
                source, options, generator, name=name, rows=rows, draw_labels=labels == "drawn", call=call
            )
    layout, rows = data.layout, rows or len(data)
    real = data.X.join(read_originals(data))
    declared = [DeclaredRule(str(text), real, layout.times) for text in as_list(rule)]
    data, notes = by_person(data, np.random.default_rng(seed))
    keep_share = getattr(generator, "keep_share", False)
    model = WholeRows(
        generator, rules=declared, draw_labels=labels == "drawn", keep_share=keep_share, random_state=seed
    )
    split = three_way(data, test=HELD_OUT, validation=0, seed=seed)
    train = data.take(split.train)
    # One thread gives the same bits on any number of cores. With the memo, the teacher reads each drawn row once.
    with threadpool_limits(1), Memo().in_use():
        _fit(model, train, may_widen_gap="gap" not in parse_spec(method)[1])
        model.notes_[:0] = notes
        synthetic = model.sample(rows)
        constraint = getattr(generator, "constraint", "")
        quality = measure_quality(model, synthetic, data, split, f"{call}) in Python", constraint=constraint)
    rules = [*(f"{rule} (declared)" for rule in declared), *model.rulebook_.telling]
    quality = replace(quality, rules=rules, notes=model.notes_)
    if quality.privacy.passes is False:
        raise InputError(
            f"The rows from {generator.id} fail the privacy test, so no table was written. {quality.privacy.evidence} "
            "Choose another --method, leave out detailed columns with --drop, or name repeated people with --person."
        )
    return Synthetic(_in_real_shape(synthetic, layout), quality, layout)


def check_row_count(rows: int) -> None:
    """Refuse a number of rows that cannot be made."""
    if not isinstance(rows, int | np.integer) or not 1 <= rows <= LIMITS["rows"]:
        raise InputError(f"--rows takes a whole number from 1 to Evenhand's limit of {LIMITS['rows']:,}, not {rows!r}.")


def _check_options(rows: int | None, seed: int, labels: str) -> None:
    if rows is not None:
        check_row_count(rows)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise InputError(f"--seed takes a whole number from 0 to {2**32 - 1:,}, not {seed!r}.")
    if labels not in ("drawn", "exact"):
        raise InputError(f"--labels takes drawn or exact, not {labels!r}.")


def _check_table(data: Any, columns: dict[str, Any]) -> None:
    if isinstance(data, Dataset) and columns:
        raise InputError(f"generate() takes no keyword {next(iter(columns))!r} with a Dataset.")
    if (data.layout is None or data.positions is None) if isinstance(data, Dataset) else "label" not in columns:
        raise InputError("This is no Dataset with an original table. Use load(), from_file() or from_frame().")
    if isinstance(data, Dataset) and data.outcome.is_number:
        raise InputError(NEEDS_YES_OR_NO)
    if (data.weights if isinstance(data, Dataset) else columns.get("weight")) is not None:
        raise InputError(
            "A synthetic table cannot honor weights: a heavy row would come back often, and give its person away. "
            "To model the rows as they are, leave the weights out, with --drop COL in place of --weight COL."
        )


def choose_generator(spec: str | type[Generator] | None, seed: int, budget: dict[str, Any]) -> Generator:
    """Return the generator that a method's name and the options on privacy ask for."""
    budget = {key: value for key, value in budget.items() if value is not None}
    given = {spec.id: spec} if isinstance(spec, type) else {}
    name, settings = parse_spec(id_of(spec) or (PrivateTeacher.id if "epsilon" in budget else "fair-teacher"))
    method = get_method(name, given)
    if method.control:
        raise InputError(f"{name} is a control, which would hand out real rows. Use a generator such as fair-teacher.")
    if not issubclass(method, Generator):
        raise InputError(f"{name} makes no synthetic rows. Use a generator such as fair-teacher.")
    require_known(method, settings, without=("classifier", "random_state"))
    if method is PrivateTeacher:
        require_opendp()
        Budget(**{"epsilon": 1} | budget)  # Its messages name the options.
    elif "epsilon" in budget:
        raise InputError(f"{name} gives no guarantee of privacy. With --epsilon, leave out --method.")
    elif budget:
        raise InputError("--delta and --most-rows belong to a guarantee of privacy. Ask for one with --epsilon.")
    if twice := [key for key, value in budget.items() if settings.get(key, value) != value]:
        raise InputError(f"{twice[0]} has two values, one of them in --method. Give it once.")
    ours = {key: value for key, value in (DEFAULTS | {"random_state": seed}).items() if key in method.parameter_names()}
    return method(**check_parameters(method(**ours | settings | budget)))


def _source(data: Any, columns: dict[str, Any]) -> tuple[Any, Options, str]:
    """Return a table as it was given, its options and its name. How a Dataset was read depends on all its rows."""
    if not isinstance(data, Dataset):
        name = columns.pop("name", None) or (table_name(Path(data)) if isinstance(data, str | PathLike) else "data")
        return data, Options.of(**columns), name
    if data.card is not None:
        return *bundled_table(data), data.name
    source, options = source_of(data) or (STANDARD_INPUT, None)
    if options is None or (isinstance(source, str | PathLike) and str(source) == STANDARD_INPUT):
        raise InputError(
            "With epsilon, the table is read afresh, and this Dataset does not lead back to one. Pass the table "
            "itself, as in generate(table, label=..., favorable=..., protected=..., epsilon=1)."
        )
    return source, options, data.name


def _fit(model: WholeRows, train: Dataset, *, may_widen_gap: bool) -> None:
    """Fit the model, or refuse if fairness makes its teacher's rule useless."""
    model.begin(train)
    if model.draw_labels and model.keep_share:  # Drawn labels reach the share by themselves, around any useful rule.
        model.generator.set_params(keep_share=False)
        model.prepare(train)
        if not useless_rule(model.generator):
            return
        model.generator.set_params(keep_share=True)
    model.prepare(train)
    rule = useless_rule(model.generator)
    if rule and may_widen_gap and (gap := gap_within_noise(rule, train)):
        model.generator.set_params(gap=gap)
        model.prepare(train)
        model.notes_.append(
            f"A gap of {rule.gap:g} left no useful rule, so the teacher was allowed {gap:g}. Among so few people, "
            "chance alone can widen a gap that much."
        )
    if (rule := useless_rule(model.generator)) is None:
        return
    if not (model.drawn_labels_ and model.share_ and rule.with_gap(1).is_useless):
        raise InputError(why_useless(model.generator, rule, DEFAULTS))
    model.drawn_labels_.ignore_features(model.share_)  # Fairness costs nothing where no rule is of use anyway.
    model.notes_.append("The features say next to nothing about the real label, so the labels were drawn by lot.")


def _in_real_shape(synthetic: Dataset, layout: Layout) -> pd.DataFrame:
    """Return the rows in the real table's shape, without the unused categories that Parquet would also store."""
    table = layout.write(synthetic.X.join(synthetic.extras))
    for name, column in table.select_dtypes("category").items():
        table[name] = column.cat.remove_unused_categories()
    return table
