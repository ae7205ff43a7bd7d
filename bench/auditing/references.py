"""The groups that ``--reference`` and ``--privileged`` name."""

from collections.abc import Sequence

from evenhand.bench.auditing.sample import Grouping
from evenhand.datasets.errors import InputError, listed, unknown
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.spelling import are_alike, find


def find_references(groupings: Sequence[Grouping], texts: Sequence[str], privileged: object) -> dict[str, str]:
    """Return the reference of each grouping that has a named one, by title. Several end with their intersection.

    Where every attribute has a reference, the intersection's is the group that has them all.
    """
    attributes, intersection = groupings[:-1] or groupings, groupings[-1]
    named = [_parse(text, attributes) for text in texts]
    if privileged is not None:
        named += _privileged(privileged, attributes, intersection)
    references = dict(named)
    for title, name in named:
        if references[title] != name:
            raise InputError(f"{title!r} has two reference groups, {listed([name, references[title]])}. Name one.")
    in_all = " × ".join(references.get(attribute.title, "") for attribute in attributes)
    return references | ({intersection.title: in_all} if in_all in intersection.names else {})


def _parse(text: str, attributes: Sequence[Grouping]) -> tuple[str, str]:
    """Read ``race=White``, or a group's name that says which attribute it is of, such as ``age>25``."""
    for attribute in attributes:
        for name in attribute.names:
            if are_alike(text, f"{attribute.title}={name}") or (are_alike(text, name) and ("<" in name or ">" in name)):
                return attribute.title, name
    column, sign, value = text.partition("=")
    if not sign:
        raise InputError(f"--reference takes COL=VALUE, such as race=White, not {text!r}.")
    for attribute in attributes:
        try:
            column_of(attribute.title, [column.strip()])
        except InputError:
            continue
        return attribute.title, find(f"{attribute.title!r} group", value.strip(), attribute.names)
    raise unknown("protected column", column, [attribute.title for attribute in attributes])


def _privileged(value: object, attributes: Sequence[Grouping], intersection: Grouping) -> list[tuple[str, str]]:
    """Read a group of one attribute, or one of the intersection, which names a group of each."""
    holders = [attribute for attribute in attributes if any(are_alike(value, name) for name in attribute.names)]
    if len(holders) > 1:
        raise InputError(f"Several attributes have a group {value!r}. Say which, with --reference COL=VALUE.")
    if holders:
        return [(holders[0].title, find("group", value, holders[0].names))]
    place = intersection.names.index(find("group", value, intersection.names))
    row = (intersection.codes == place).argmax()
    return [(attribute.title, attribute.names[attribute.codes[row]]) for attribute in attributes]
