"""``evenhand generate``: a synthetic table in the shape of a real one, judged on real rows that were held out."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.bench.synthesis.originals import read_originals
from evenhand.bench.synthesis.people import by_person
from evenhand.bench.synthesis.quality import measure_quality
from evenhand.bench.synthesis.rules.declared import DeclaredRule
from evenhand.bench.synthesis.synthetic import Synthetic
from evenhand.bench.synthesis.useless_teacher import gap_within_noise, useless_rule, why_useless
from evenhand.bench.synthesis.whole_rows import WholeRows
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.errors import LIMITS
from evenhand.datasets.layout import Layout
from evenhand.datasets.reading.options import as_list
from evenhand.datasets.splits import three_way
from evenhand.methods import Generator, get_method
from evenhand.methods.parameters import check_parameters, require_known
from evenhand.methods.spec import parse_spec

HELD_OUT = 0.2
DEFAULTS = {"keep_share": True}
"""Where a generator has these parameters, a table to hand out wants other defaults than a study does."""


def generate(
    data: Dataset,
    *,
    method: str = "fair-teacher",
    rows: int | None = None,
    seed: int = 0,
    rule: str | Sequence[str] = (),
    labels: Literal["drawn", "exact"] = "drawn",
) -> Synthetic:
    """Fit a generator on four fifths of a table's people, sample from it, and judge it on the other fifth.

    Parameters
    ----------
    data : Dataset
        From ``load``, ``from_file`` or ``from_frame``.
    method : str
        A generator's id, with any settings: ``"fair-teacher:gap=0.05"``.
    rows : int, optional
        By default, as many as the real table has.
    rule : str or list of str
        What holds in every row, beyond the rules that are found: ``"worked <= age - 18"``.
    labels : {"drawn", "exact"}
        Whether a teacher's labels are drawn around its rule, and so are as noisy as real ones, or are its decisions.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> generate(load("german"), rows=500).table.shape[0]
    500
    """
    layout = _check_request(data, seed)
    rows = len(data) if rows is None else rows
    check_row_count(rows)
    if labels not in ("drawn", "exact"):
        raise InputError(f"--labels takes drawn or exact, not {labels!r}.")
    generator = _generator(method, seed)
    real = data.X.join(read_originals(data))
    declared = [DeclaredRule(str(text), real, layout.times) for text in as_list(rule)]
    data, notes = by_person(data, np.random.default_rng(seed))
    keep_share = getattr(generator, "keep_share", False)
    model = WholeRows(
        generator, rules=declared, draw_labels=labels == "drawn", keep_share=keep_share, random_state=seed
    )
    call = f"generate(data, {method=}, {rows=}, {seed=}, rule={list(map(str, declared))}, {labels=}) in Python"
    split = three_way(data, test=HELD_OUT, validation=0, seed=seed)
    train = data.take(split.train)
    with threadpool_limits(1):  # The same bits on any number of cores.
        _fit(model, train, may_widen_gap="gap" not in parse_spec(method)[1])
        model.notes_[:0] = notes
        synthetic = model.sample(rows)
        quality = measure_quality(model, synthetic, data, split, call)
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


def _check_request(data: Dataset, seed: int) -> Layout:
    if not isinstance(data, Dataset) or data.layout is None or data.positions is None:
        raise InputError("This is no Dataset with an original table. Use load(), from_file() or from_frame().")
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise InputError(f"--seed takes a whole number from 0 to {2**32 - 1:,}, not {seed!r}.")
    if data.weights is not None:
        raise InputError(
            "A synthetic table cannot honor weights: a heavy row would come back often, and give its person away. "
            "To model the rows as they are, leave the weights out, with --drop COL in place of --weight COL."
        )
    return data.layout


def _generator(spec: str, seed: int) -> Generator:
    name, settings = parse_spec(spec)
    method = get_method(name)
    if method.control:
        raise InputError(f"{name} is a control, which would hand out real rows. Use a generator such as fair-teacher.")
    if not issubclass(method, Generator):
        raise InputError(f"{name} makes no synthetic rows. Use a generator such as fair-teacher.")
    require_known(method, settings, without=("classifier", "random_state"))
    ours = {key: value for key, value in (DEFAULTS | {"random_state": seed}).items() if key in method.parameter_names()}
    return method(**check_parameters(method(**ours | settings)))


def _fit(model: WholeRows, train: Dataset, *, may_widen_gap: bool) -> None:
    """Fit the model, or refuse if its teacher's rule is useless."""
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
    if rule := useless_rule(model.generator):
        raise InputError(why_useless(model.generator, rule, DEFAULTS))


def _in_real_shape(synthetic: Dataset, layout: Layout) -> pd.DataFrame:
    """Return the rows in the real table's shape, without the unused categories that Parquet would also store."""
    table = layout.write(synthetic.X.join(synthetic.extras))
    for name, column in table.select_dtypes("category").items():
        table[name] = column.cat.remove_unused_categories()
    return table
