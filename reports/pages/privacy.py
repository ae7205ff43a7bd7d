"""The statement that travels with a private table. It holds nothing but what was public."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

TITLE = "Privacy statement for a synthetic table"


@dataclass(frozen=True, kw_only=True)
class Statement:
    """The guarantee of a table. ``types`` has the type of each of its columns, and ``str`` gives the text."""

    epsilon: float
    delta: float
    person: str | None
    most_rows: int
    types: Mapping[str, str]
    are_rows_given: bool

    @property
    def guarantee(self) -> str:
        unit = "one person" if self.person else "one row"
        return f"differential privacy with ε = {self.epsilon:g} and δ = {self.delta:g}, for {unit}"

    def __str__(self) -> str:
        unit = (
            f"A person is all the rows that have one value in the column “{self.person}”, which is not in this table. "
            f"At most {self.most_rows} of each person’s rows counted."
            if self.person
            else "Each row of the real table was taken to be a different person. Someone with several rows is "
            "protected less: with two, ε is about twice as large, and δ grows too."
        )
        columns = ", ".join(f"{name} ({kind.partition(':')[0]})" for name, kind in self.types.items())
        rows = " and the number of rows to write" if self.are_rows_given else ""
        paragraphs = [
            TITLE,
            f"The rows of this table are made up. They were made under {self.guarantee}.",
            "What that means. Had any one person been left out of the real table, or added to it, every result would "
            f"have been nearly as likely: within a factor of {math.exp(self.epsilon):,.2f}, but for a chance of "
            f"{self.delta:g}. That holds whatever else the reader knows. It does not hide what is true of many people, "
            "such as a group’s usual income.",
            f"The unit. {unit}",
            f"What was taken as public, and is not protected. The columns’ names, order and types: {columns}. That the "
            "real table could be read in its format, and has both outcomes. The owner’s options, such as the label, "
            f"its favorable values, the protected columns and their cuts{rows}.",
            "What was not. Categories, ranges, decimal places, groups and the real table’s size all come from noisy "
            "counts. The noise is from OpenDP, and no seed can repeat it. A category that few people hold is left out, "
            "or written as (rare).",
            "Limits. The guarantee is for this one table. Each further table about the same people adds its own ε and "
            "δ. It does not cover the owner’s quality report, or a choice among tables or options by that report. The "
            "labels were changed to be fair, and are not real outcomes.",
        ]
        return "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in paragraphs) + "\n"
