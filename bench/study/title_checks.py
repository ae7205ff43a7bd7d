"""Checks that each row of a table has a title of its own."""

from collections import Counter
from collections.abc import Iterable, Mapping

from evenhand.bench.study.definition import Study
from evenhand.datasets import InputError
from evenhand.methods import Method
from evenhand.reports.formats.escape import one_line
from evenhand.reports.formats.plain import plain


def check_titles(study: Study, methods: Mapping[str, type[Method]]) -> None:
    """Refuse a title under which two rows of a table would become one."""
    untitled = {methods[entry.id].title for entry in study.methods if not entry.title and entry.id in methods}
    check_distinct([*untitled, *(entry.title for entry in study.methods if entry.title)], "methods")
    titles: dict[str, str] = {}
    for entry in study.classifiers:
        if titles.setdefault(str(entry.id), entry.title) != entry.title:
            raise InputError(f"The classifier {entry.id} is one classifier with two titles. Keep one.")
    check_distinct([title or name for name, title in titles.items()], "classifiers")


def check_distinct(titles: Iterable[str], kind: str) -> None:
    """Refuse titles that read alike."""
    for title, count in Counter(one_line(plain(title)) for title in titles).items():
        if count > 1:
            raise InputError(f"Two {kind} have the title {title!r}. Give each its own.")
