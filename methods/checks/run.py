"""Does a method keep the contract? This runs the checks and words what they find."""

import textwrap
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from inspect import getdoc
from pathlib import Path
from typing import Any, Literal

from evenhand.datasets import InputError
from evenhand.methods.base import Method
from evenhand.methods.checks.contract import CHECKS, PREREQUISITES
from evenhand.methods.checks.subject import Breach, Subject
from evenhand.methods.inputs import Unsupported
from evenhand.methods.parameters import check_parameters, require_known
from evenhand.methods.registry import get_method
from evenhand.metrics.outcome import LABELS


@dataclass(frozen=True)
class Finding:
    """The outcome of one check. ``message`` says what to change, or why the method declined the data.

    ``mend`` holds lines of code that mend a failure of this kind, where there are such.
    """

    check: str
    status: Literal["passed", "declined", "failed", "not run"]
    message: str = ""
    mend: str = ""

    def __str__(self) -> str:
        line = f"{self.status:8}  {self.check}" + (f": {self.message}" if self.message else "")
        return f"{line}\n\n{textwrap.indent(self.mend, ' ' * 14)}\n" if self.mend else line


def check_method(method: str | type[Method], /, **params: Any) -> list[Finding]:
    """Raise AssertionError, saying what to change, unless a method keeps the contract. Return every finding.

    The method is an id or a class. It is checked with its ``quick_params``, and ``params`` on top of those.

    Examples
    --------
    >>> print(check_method("reweighing")[0])
    passed    parameters
    """
    findings = list(run_checks(method, **params))
    if failures := [str(finding) for finding in findings if finding.status == "failed"]:
        raise AssertionError("\n".join(["The method breaks the contract.", *failures]))
    return findings


def run_checks(method: str | type[Method], /, **params: Any) -> Iterator[Finding]:
    """Yield each check's finding. After a failure that would fail every later check, those are not run."""
    method = get_method(method) if isinstance(method, str) else method
    if not (isinstance(method, type) and issubclass(method, Method) and hasattr(method, "kind")):
        raise InputError(f"{method!r} is not a subclass of Generator, Preprocessor, Inprocessor or Postprocessor.")
    require_known(method, params)
    if params:
        check_parameters(method(**params))
    subjects = [Subject(method, {**method.quick_params, **params}, outcome) for outcome in method.outcomes]
    blocked = False
    for check in [*PREREQUISITES, *CHECKS]:
        finding = Finding(_name(check), "not run") if blocked else _run_on_each(check, subjects)
        blocked |= check in PREREQUISITES and finding.status != "passed"
        yield finding


def _run_on_each(check: Callable[[Subject], None], subjects: list[Subject]) -> Finding:
    """Return the finding with the first kind of label that does not pass."""
    for subject in subjects:
        finding = _run(check, subject)
        if finding.status != "passed":
            where = f"With {LABELS[subject.outcome]}. " * (subject is not subjects[0])
            return replace(finding, message=where + finding.message)
    return finding


def _run(check: Callable[[Subject], None], subject: Subject) -> Finding:
    try:
        check(subject)
    except Breach as breach:
        return _failure(check, str(breach))
    except (Exception, SystemExit) as error:  # noqa: BLE001
        if isinstance(error, Unsupported) and check not in PREREQUISITES:
            return Finding(_name(check), "declined", str(error))
        cause = " ".join(str(error).partition("\n")[0].split()).rstrip(".")
        found = f"It raised {type(error).__name__}{_place(error, subject.method)}: {cause}."
        return _failure(check, found)
    return Finding(_name(check), "passed")


def _name(check: Callable[[Subject], None]) -> str:
    return check.__name__.replace("_", "-")


def _failure(check: Callable[[Subject], None], found: str) -> Finding:
    advice, _, mend = (getdoc(check) or "").partition("::")
    return Finding(_name(check), "failed", f"{found} {' '.join(advice.split()).rstrip('.')}.", mend.strip())


def _place(error: BaseException, method: type[Method]) -> str:
    """Return the last line of the method's own module that an error passed through."""
    places = [
        f" at {Path(frame.f_code.co_filename).name}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == method.__module__
    ]
    return places[-1] if places else ""
