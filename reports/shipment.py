"""What a report says when its results stand beside the arena's shipped ones."""

from evenhand.reports.context import Context
from evenhand.reports.labels import joined, row_name
from evenhand.reports.phrases import stated
from evenhand.reports.ranking import Ranking

RAN_HERE = "Run for this report. Rows without this mark are the arena's shipped results."


def what_ran(context: Context) -> str:
    """Return which results were run and which are shipped. It is empty for a study that has none shipped."""
    if context.shipment is None:
        return ""
    titles = [context.methods[name].title for name in context.shipment.ran_here]
    if not titles:
        return f"These are the results that ship with Evenhand, from commit {context.shipment.commit}."
    return (
        f"Run for this report, on the arena's rows and splits: {joined(titles, 'and')}. Every other method's results "
        f"ship with Evenhand, from commit {context.shipment.commit}."
    )


def made_with(context: Context) -> str:
    """Return the hardware and versions behind the shipped results, where a run has others of its own."""
    if context.shipment is None or not context.shipment.ran_here:
        return ""
    versions = ", ".join(f"{name} {value}" for name, value in context.shipment.environment.items())
    return f"The shipped results were made with {versions}."


def places(ranking: Ranking, context: Context) -> list[str]:
    """Return a sentence on where each row that ran here ranks among the shipped ones."""
    everyone, without_group = ranking.everyone.rows, ranking.without_group.rows
    blind = [(row.method, row.classifier, row.title) for row in without_group]
    sentences = []
    for place, row in enumerate(everyone, start=1):
        if context.ran_beside_shipped(row.method):
            sentence = f"{row_name(row, context)} scores {stated(row.score, 2)}: place {place} of {len(everyone)}"
            if (name := (row.method, row.classifier, row.title)) in blind:
                sentence += f", and {blind.index(name) + 1} of the {len(blind)} that do not use the group"
            sentences.append(f"{sentence}.")
    return sentences
