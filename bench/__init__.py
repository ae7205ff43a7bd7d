"""What to run: studies, the runner, the store and the command line.

Names load on first use, so that ``evenhand --help`` does not wait for pandas and scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evenhand.bench.auditing.audit import audit
    from evenhand.bench.listing import inventory
    from evenhand.bench.results.merge import merge
    from evenhand.bench.results.predict import predict
    from evenhand.bench.results.results import Results, report
    from evenhand.bench.results.runner import run
    from evenhand.bench.study.definition import Study
    from evenhand.bench.synthesis.generate import generate

__all__ = ["Results", "Study", "audit", "generate", "inventory", "merge", "predict", "report", "run"]

_HOMES = {
    "Results": "results.results",
    "Study": "study.definition",
    "audit": "auditing.audit",
    "generate": "synthesis.generate",
    "inventory": "listing",
    "merge": "results.merge",
    "predict": "results.predict",
    "report": "results.results",
    "run": "results.runner",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
