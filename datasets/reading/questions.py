"""Doubts about a table. All of them go into one message, which ends with the options to paste."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.options import Options, as_list

Read = TypeVar("Read")


class Question(InputError):
    """A doubt that an option settles. ``answer`` holds the likelier one, as in ``drop="name"``."""

    def __init__(self, text: str, **answer: str | Sequence[str]) -> None:
        super().__init__(text)
        self.texts = [text]
        self.answer = [(option, value) for option, values in answer.items() for value in as_list(values)]


def ask(questions: Sequence[Question]) -> None:
    """Raise the questions as one, if there are any."""
    if questions:
        joined = Question(" ".join(map(str, questions)))
        joined.texts = [text for question in questions for text in question.texts]
        joined.answer = [pair for question in questions for pair in question.answer]
        raise joined


def ask_once(read: Callable[[Options], Read], options: Options) -> Read:
    """Return what ``read`` makes of the options, or raise one error with all its questions.

    One doubt can hide another, so the table is read again with each likelier answer until no new doubt comes up.
    """
    texts: list[str] = []
    answers: list[tuple[str, str]] = []
    while True:
        try:
            found = read(options)
        except InputError as error:
            new = [pair for pair in error.answer if pair not in answers] if isinstance(error, Question) else []
            if not (new or texts):
                raise
            texts += error.texts if isinstance(error, Question) else [str(error)]
            if not new:
                break
            for option, value in dict.fromkeys(new):
                answers.append((option, value))
                options = _answered(options, option, value)
        else:
            if not texts:
                return found
            break
    raise InputError(_message(list(dict.fromkeys(texts)), answers))


def _answered(options: Options, option: str, value: str) -> Options:
    if option == "type":
        name, _, kind = value.rpartition("=")
        return replace(options, type={**options.type, name: kind})
    given = getattr(options, option)
    return replace(options, **{option: [*given, value] if isinstance(given, list | tuple) else value})  # type: ignore[arg-type]


def _message(texts: list[str], answers: list[tuple[str, str]]) -> str:
    to_paste = " ".join(f"--{option} {shlex.quote(value)}" for option, value in answers)
    if len(texts) == 1:
        return f"{texts[0]}\nIf the first answer is right, add:\n{to_paste}"
    numbered = "".join(f"{number}. {text}\n" for number, text in enumerate(texts, start=1))
    return f"The table raises {len(texts)} questions.\n{numbered}If the first answer to each is right, add:\n{to_paste}"
