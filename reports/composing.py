"""Putting a run's findings, tables and charts in reading order."""

from dataclasses import replace

from evenhand.reports.affected import affected_tables
from evenhand.reports.charts.gallery import Gallery
from evenhand.reports.charts.marks import MethodMarks
from evenhand.reports.context import Context
from evenhand.reports.document import Document, MethodNote, Part
from evenhand.reports.findings import Findings, Ranking, TaskFindings
from evenhand.reports.formats.terminal import Block
from evenhand.reports.labels import ACCESS, joined
from evenhand.reports.own_method import own_method_claim
from evenhand.reports.ranking import picker, ranking_verdict
from evenhand.reports.run_info import DatasetInfo
from evenhand.reports.tables.leaderboard import best_table, leaderboard_table, own_method_table
from evenhand.reports.tables.placing import TablePlacer
from evenhand.reports.tables.ranking import overall_table, score_tables
from evenhand.reports.tables.table import Table
from evenhand.reports.verdict import caveats, in_one_sentence, shipped_verdict, verdicts, withheld_groups

LIMITS = (
    "These values compare methods on one table and one definition of fairness at a time. They cannot show that a "
    "system is fair, or lawful."
)
OPEN_AT_MOST = 3
"""With a ranking and more tasks than this, a web page folds each task away."""
_KINDS = {
    "generator": "Makes synthetic training rows",
    "preprocessor": "Changes the training rows",
    "inprocessor": "Trains under a fairness aim",
    "postprocessor": "Changes a classifier's {answer}s",
}


def compose(findings: Findings, gallery: Gallery) -> Document:
    """Return the report: the answer across tasks, each task, the methods, and how to repeat the run."""
    context, placer = findings.context, TablePlacer(findings)
    across, ranked = placer.across, ranking_part(findings.rankings, context)
    (ranked if ranked.tables else across).charts = gallery.across_tasks()
    has_tested_ranking = any(one.subsets and not one.too_few for one in findings.rankings)
    across.answer = None if has_tested_ranking else placer.overview()
    if len(findings.tasks) > 1 and not has_tested_ranking:
        across.findings = [_headline(task, findings) for task in findings.tasks.values() if task.leaderboards]
    leading = [across, ranked] if across.all_tables and not has_tested_ranking else [ranked, across]
    leading = [part for part in leading if part.findings or part.all_tables or part.charts]
    claims: dict[str, str] = {}
    warnings = []
    for key, task in findings.tasks.items():
        data, part = task.dataset, placer.parts[key]
        part.charts, part.about = gallery.of_task(data), _card(data)
        part.is_folded = bool(ranked.tables) and len(context.datasets) > OPEN_AT_MOST
        part.findings = shipped_verdict(task, context)
        if own := task.leaderboards:
            part.answer, part.findings = best_table(own, context), verdicts(task, context)
            part.tables += [leaderboard_table(leaderboard, context) for leaderboard in own]
            for leaderboard in filter(lambda one: one.own_comparisons, own):
                part.tables.append(own_method_table(leaderboard, context))
                claims[part.tables[-1].name] = " ".join([own_method_claim(leaderboard, context), *caveats(leaderboard)])
        part.tables += affected_tables(task, context)
        for criterion in (one.criterion for one in findings.rankings if one.criterion in task.uncounted):
            part.findings.append(
                f"The ranking for {criterion.title} leaves this task out: {task.uncounted[criterion]}."
            )
        warnings += [f"{data.title}: {text}" for text in data.warnings]
        warnings += [f"{data.label}: {text}" for text in withheld_groups(task)]

    closing = [f"Command: {context.command}", context.protocol, f"With {_versions(context.environment)}."]
    if context.shipment and context.shipment.ran_here:
        closing.append(f"The shipped results were made with {_versions(context.shipment.environment)}.")
    return Document(
        title=context.title,
        opening=list(filter(None, [context.description, _what_ran(context)])),
        parts=[*leading, *placer.parts.values()],
        screen=_screen(leading, across, list(placer.parts.values()), context),
        methods=_method_notes(gallery.marks, context),
        closing=[*filter(None, closing), LIMITS],
        claims=claims,
        warnings=list(dict.fromkeys(warnings)),
    )


def _what_ran(context: Context) -> str:
    """Return which results were run and which are shipped. It is empty for a study that has none shipped."""
    if context.shipment is None:
        return ""
    titles = [context.methods[name].title for name in context.shipment.ran_here]
    if not titles:
        return f"These are the results that ship with Evenhand, from {context.shipment.commits}."
    return (
        f"Run for this report, on the arena's rows and splits: {joined(titles, 'and')}. Every other method's results "
        f"ship with Evenhand, from {context.shipment.commits}."
    )


def _versions(environment: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in environment.items())


def ranking_part(rankings: list[Ranking], context: Context) -> Part:
    """Return each criterion's ranking in words and in tables."""
    part = Part("Overall ranking", picker=picker(rankings, context))
    for ranking in rankings:
        part.findings += ranking_verdict(ranking, context)
        part.tables += [overall_table(ranking, one, context) for one in ranking.subsets]
        part.details += score_tables(ranking, context) if ranking.subsets else []
    return part


def _headline(task: TaskFindings, findings: Findings) -> str:
    """Return a sentence on the budget whose winner is bold in the main table, or else on the main budget."""
    context = findings.context
    bold = set(task.values["best"]) if findings.chosen_settings is None else set()
    leaderboard = max(task.leaderboards, key=lambda one: (one.title in bold, one.budget == context.main_budget))
    return in_one_sentence(task, leaderboard, context)


def _screen(leading: list[Part], across: Part, tasks: list[Part], context: Context) -> list[Block]:
    """Return the answer: a table across tasks, a ranking, or else each task's first table. The findings go with it."""
    if leading and leading[0].picker and not context.tables:
        first = leading[0].tables[0]
        without_classifier = first.with_columns([at for at in range(len(first.headings)) if at != 2])
        return [*leading[0].findings, _briefly(without_classifier, context), *across.findings]
    tables = across.all_tables[:1] or [table for part in tasks for table in [*part.tables, *part.details][:1]]
    blocks = [_briefly(table, context) for table in tables]
    findings = tasks[0].findings if len(tasks) == 1 else [text for part in leading[:1] for text in part.findings]
    return [*blocks[:1], *(across.findings or findings), *blocks[1:]]


def _briefly(table: Table, context: Context) -> Table:
    """Return a table with a short caption, and without its small print."""
    has_spreads = any(cell.spread for row in table.rows for cell in row)
    subject = table.caption.partition(". ")[0].removesuffix(".")
    caption = f"{subject}." + f" {context.protocol}" * has_spreads
    return replace(table, caption=caption, notes=[note for note in table.notes if not note.is_small_print])


def _method_notes(marks: MethodMarks, context: Context) -> list[MethodNote]:
    notes = []
    # A paper's own rules do not declare whether they need the group, so only ranked methods are classed.
    is_ranked = any(data.holds_out for data in context.datasets)
    for (name, title), mark in marks.entries.items():
        method = context.method(name, title)
        kind = "A control" if method.control else _KINDS.get(method.kind, method.kind)
        uses_group = context.uses_group(name, "", context.datasets)
        sentences = [
            f"{kind.format(answer=context.outcome.answer)}. {ACCESS[uses_group]}." if is_ranked else "",
            method.summary.replace("``", ""),
            f"{method.citation}." if method.citation else "",
        ]
        notes.append(
            MethodNote(
                name,
                method.title,
                mark if is_ranked or context.plots else None,
                uses_group,
                " ".join(filter(None, sentences)),
            )
        )
    return notes


def _card(data: DatasetInfo) -> list[str]:
    groups = [
        f"{name}: {group.rows:,} rows"
        + ("" if group.base_rate is None else f", {data.outcome.describe_mean(group.base_rate)}")
        for name, group in data.groups.items()
    ]
    card = [f"{key.capitalize()}: {text}" for key, text in data.card.items() if text and key != "title"]
    return [*card, *(data.notes or [f"Groups. {'; '.join(groups)}."]), *filter(None, [data.split])]
