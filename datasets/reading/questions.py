"""Doubts about a table. All of them go into one message, which ends with the options to paste."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.options import Options, as_list

Read = TypeVar("Read")


class Question(InputError):
    """A doubt that an option settles. ``answer`` holds the likelier one, as in ``drop="name"``.

    With a ``column``, the text goes on from "Column 'x'", and columns with the same text make one question.
    """

    def __init__(self, text: str, *, column: str | None = None, **answer: str | Sequence[str]) -> None:
        super().__init__(text if column is None else f"Column {column!r} {text}")
        self.doubts = [(text, column)]
        self.answer = [(option, value) for option, values in answer.items() for value in as_list(values)]


def ask(questions: Sequence[Question]) -> None:
    """Raise the questions as one, if there are any."""
    if questions:
        joined = Question(" ".join(map(str, questions)))
        joined.doubts = [doubt for question in questions for doubt in question.doubts]
        joined.answer = [pair for question in questions for pair in question.answer]
        raise joined


def ask_once(read: Callable[[Options], Read], options: Options) -> Read:
    """Return what ``read`` makes of the options, or raise one error with all its questions.

    One doubt can hide another, so the table is read again with each likelier answer until no new doubt comes up.
    """
    doubts: list[tuple[str, str | None]] = []
    answers: list[tuple[str, str]] = []
    while True:
        try:
            found = read(options)
        except Question as question:
            doubts += question.doubts
            new = [pair for pair in dict.fromkeys(question.answer) if pair not in answers]
            for option, value in new:
                options = _answered(options, option, value)
            answers += new
            if new:
                continue
        except InputError as error:
            if not doubts:
                raise
            doubts.append((str(error), None))
        if doubts:
            raise InputError(_message(doubts, answers))
        return found


def _answered(options: Options, option: str, value: str) -> Options:
    if option == "type":
        name, _, kind = value.rpartition("=")
        return replace(options, type={**options.type, name: kind})
    given = getattr(options, option)
    return replace(options, **{option: [*given, value] if isinstance(given, list | tuple) else value})  # type: ignore[arg-type]


def _message(doubts: list[tuple[str, str | None]], answers: list[tuple[str, str]]) -> str:
    texts = []
    for text in dict(doubts):
        columns = dict.fromkeys(column for own, column in doubts if own == text and column is not None)
        subject = "Column" if len(columns) == 1 else "Each of the columns"
        texts.append(f"{subject} {listed(columns)} {text}" if columns else text)
    to_paste = " ".join(f"--{option} {shlex.quote(value)}" for option, value in answers)
    if len(texts) == 1:
        return f"{texts[0]}\nIf the first answer is right, add:\n{to_paste}"
    numbered = "".join(f"{number}. {text}\n" for number, text in enumerate(texts, start=1))
    return f"The table raises {len(texts)} questions.\n{numbered}If the first answer to each is right, add:\n{to_paste}"
