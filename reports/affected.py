"""Who is affected, in sentences and tables: gains and losses, chance, watched attributes, and dropped features."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate
from evenhand.metrics.watching import WatchedGap
from evenhand.reports.context import Context
from evenhand.reports.findings import FeaturePath, Leaderboard, LeaderboardRow, TaskFindings
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import (
    classifier_title,
    joined,
    metric_cell,
    percent,
    row_name,
    stated,
    task_stem,
    title_column,
)
from evenhand.reports.run_info import DatasetInfo
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, interval_cell, number

_RETRAINED = "The share whose decision changes, either way, when the same model is trained with another seed's rows."
_BY_LOT = "The share whose decision changes when the same fitted model draws its lots again."
_WIDENING = (
    "How much further from fairness a gap is than with the incumbent, or else no fairness method, on the same people."
)


def affected_tables(task: TaskFindings, context: Context) -> list[Table]:
    """Return those of the tables that a task has something for."""
    tables = [_gains_table(task, context), _arbitrariness_table(task, context)]
    tables += [_watched_table(leaderboard, context) for leaderboard in task.leaderboards]
    tables += [_path_table(path, task.dataset, context) for path in task.paths]
    return [table for table in tables if table.rows]


def watched_sentences(gaps: Sequence[WatchedGap], criterion: Criterion, against: str) -> Iterator[str]:
    """Yield what a rule does to each watched gap, those that it widens first. ``against`` names the rule before."""
    for one in sorted(gaps, key=lambda one: one.finding != "wider"):
        noun = f"{criterion.noun} by {one.attribute}"
        move = f"from {number(one.before.value, 3)} with {against} to {number(one.gap.value, 3)}"
        if not one.gap.is_defined:
            yield f"Its {noun} is undefined: {one.gap.note}."
        elif one.finding == "undefined":
            yield f"Its {noun} is {stated(one.gap)}."
        elif one.finding == "wider":
            yield f"But it worsens the {noun}, {move}: {stated(one.widening)} further from fairness."
        elif one.finding == "narrower":
            yield f"It improves the {noun}, {move}: {stated(one.widening, negated=True)} nearer to fairness."
        else:
            is_clear_alone = one.widening.low > 0 or one.widening.high < 0
            allowing = ", once it allows for how many it watched" * is_clear_alone
            yield (
                f"The study cannot tell whether it changes the {noun}{allowing}. That goes {move}, and its distance "
                f"from fairness changes by {stated(one.widening)}."
            )


def watched_caveats(gaps: Sequence[WatchedGap]) -> Iterator[str]:
    """Yield which watched attributes models may decide by, and how many rows their gaps leave out."""
    if features := [one.attribute for one in gaps if one.is_feature]:
        yield f"Watching removes no feature, so even a group-blind method may decide by {joined(features, 'and')}."
    for one in gaps:
        if one.left_out > 0:
            share = percent(one.left_out)
            yield (
                f"Gaps by {one.attribute} leave out {share} of the test rows, whose group is unknown or too few to "
                "show, so the true gaps may be wider."
            )


def against_name(row: LeaderboardRow, context: Context) -> str:
    """Return what a row's gains, losses and watched gaps are counted against."""
    is_incumbent = row.against == context.incumbent
    return "the incumbent" if is_incumbent else f"plain {classifier_title(row.against or '', context)}"


def watched_frame(leaderboards: Sequence[Leaderboard], context: Context) -> pd.DataFrame:
    """Return each contender's gap by each watched attribute, as in ``watched.csv``."""
    return pd.DataFrame(
        {
            "dataset": leaderboard.dataset.name,
            "protected": leaderboard.dataset.protected,
            "criterion": leaderboard.criterion.id,
            "budget": leaderboard.budget,
            "method": row.method,
            "classifier": row.classifier,
            "attribute": one.attribute,
            "against": row.against,
            **{
                f"{name}{suffix}": getattr(getattr(one, name), part)
                for name in ("gap", "before", "widening")
                for suffix, part in {"": "value", "_low": "low", "_high": "high"}.items()
            },
            "p_holm": one.p_value,
            "finding": one.finding,
            "note": one.widening.note,
            **title_column(row, context),
        }
        for leaderboard in leaderboards
        for row in leaderboard.rows
        for one in row.watched
    )


def _gains_table(task: TaskFindings, context: Context) -> Table:
    notes, sections = Notes(), []
    for one in task.affected:
        rows = [
            [TableCell(group), *(_cell(share, notes) for share in (*change, one.retrained[group]))]
            for group, change in one.changes.items()
            if group not in task.withheld.get("test", ())
        ]
        sections.append(Section(f"{row_name(one.row, context)}, against {against_name(one.row, context)}", rows))
    shares = [metric_cell(context.registry[name]) for name in ("gained_share", "lost_share")]
    return Table(
        name=file_stem(f"gains-{task_stem(task.dataset, context)}"),
        caption=f"{task.dataset.label}. Who gains and loses the favorable decision, at the settings for "
        f"{context.main_requirement}. Values are shares of each group's test rows, with 95% intervals. The last column "
        "is about the model with no fairness method: hold it against the other two together.",
        header=[[TableCell("Group"), *shares, TableCell("Changed by retraining alone", meaning=_RETRAINED)]],
        sections=[section for section in sections if section.rows],
        title="Who gains and loses",
        notes=list(notes),
    )


def _arbitrariness_table(task: TaskFindings, context: Context) -> Table:
    notes, rows = Notes(), []
    shown = task.affected if any(one.arbitrariness.is_defined for one in task.affected) else []
    for one in sorted(shown, key=lambda one: (not one.arbitrariness.is_defined, one.arbitrariness.value)):
        lots = TableCell("none found") if one.by_lot is None else _cell(one.by_lot, notes)
        rows.append([_name(one.row, context), _cell(one.row.gap, notes), _cell(one.arbitrariness, notes), lots])
    headings = [metric_cell(context.ranked_criteria[0].shown), metric_cell(context.registry["arbitrariness"])]
    table = Table(
        name=file_stem(f"arbitrariness-{task_stem(task.dataset, context)}"),
        caption=f"{task.dataset.label}. How many decisions are a matter of chance, at the settings for "
        f"{context.main_requirement}, for the methods that qualify or come nearest. Values are on test rows, with 95% "
        "intervals.",
        header=[[TableCell("Method"), *headings, TableCell("By lot alone", meaning=_BY_LOT)]],
        sections=[Section("", rows)],
        title="Arbitrary decisions",
        notes=list(notes),
    )
    # Folders of earlier releases hold no second draw, whether or not a method draws lots.
    return table if any(one.by_lot for one in shown) else table.with_columns(range(3))


def _watched_table(leaderboard: Leaderboard, context: Context) -> Table:
    notes, sections = Notes(), dict[str, list[list[TableCell]]]()
    for row in leaderboard.rows:
        is_before = context.methods[row.method].is_plain and row.classifier == row.against
        for one in row.watched:
            change = [TableCell(), TableCell()] if is_before else [_cell(one.widening, notes), TableCell(one.finding)]
            cells = [_name(row, context), _cell(one.gap, notes), *change]
            sections.setdefault(f"By {one.attribute}", []).append(cells)
    criterion, stem = leaderboard.criterion, task_stem(leaderboard.dataset, context)
    headings = [metric_cell(criterion.shown), TableCell("Widening ↓", meaning=_WIDENING), TableCell("Finding")]
    against = "the incumbent" if context.incumbent else "the plain classifier that its cost is counted against"
    return Table(
        name=file_stem(f"watched-{stem}-{criterion.id}-{leaderboard.budget:g}"),
        caption=f"{leaderboard.dataset.label}. Gaps by attributes that no method aims at, at the settings for "
        f"{leaderboard.title}. Each method is held against {against}. Values are on test rows, with 95% intervals. "
        "Wider and narrower are significant at 5% over a method's attributes (Holm's correction).",
        header=[[TableCell("Method"), *headings]],
        sections=[Section(title, rows) for title, rows in sections.items()],
        title=f"Watched attributes: {leaderboard.title}",
        notes=[*notes, *map(Note, watched_caveats(leaderboard.rows[0].watched))],
    )


def _path_table(path: FeaturePath, dataset: DatasetInfo, context: Context) -> Table:
    rows = []
    for step, name in enumerate(["(none)", *path.features[: path.shown]]):
        change = number(path.gaps[step] - path.gaps[step - 1], 3) if step else ""
        steps = path.steps_by_seed[step - 1] if step else []
        in_seeds = "–".join(map(str, sorted({min(steps), max(steps)}))) if steps else ""
        texts = str(step), name, number(path.gaps[step], 3), change, number(path.objectives[step], 3), in_seeds
        rows.append(list(map(TableCell, texts)))
    in_seeds_heading = TableCell("Step in all seeds", meaning="The earliest and the latest step that drops a feature.")
    headings = [metric_cell(path.criterion.metric), TableCell("Change in gap"), metric_cell(context.objective_metric)]
    return Table(
        name=path_name(path, dataset, context),
        caption=path_caption(path, dataset, context),
        header=[[TableCell("Step"), TableCell("Feature dropped"), *headings, in_seeds_heading]],
        sections=[Section("", rows)],
        stub=2,
        title=f"Which features carry the {path.criterion.noun}",
    )


def path_name(path: FeaturePath, dataset: DatasetInfo, context: Context) -> str:
    """Return the stem of a path's table and of its figure."""
    return file_stem(f"{path.method}-{task_stem(dataset, context)}-{path.criterion.id}")


def path_caption(path: FeaturePath, dataset: DatasetInfo, context: Context) -> str:
    """Return what a path's table and its figure show."""
    some = f" These are the first {path.shown} of {len(path.features)} steps." * (path.shown < len(path.features))
    return (
        f"{dataset.label}. Which features carry the {path.criterion.noun}: the order in which "
        f"{context.methods[path.method].title} takes them out. Each step is without that feature and all before it, "
        "so of two that stand in for each other, the second shows the change. "
        f"Values are those of the search's own logistic model, out of fold on the first seed's training rows.{some}"
    )


def _name(row: LeaderboardRow, context: Context) -> TableCell:
    return TableCell(row_name(row, context), method=row.method)


def _cell(estimate: Estimate, notes: Notes) -> TableCell:
    return replace(interval_cell(estimate, 3), marks=notes.figure(estimate.value, 3, estimate.note).marks)
