"""An audit's values, and their forms as findings, tables, JSON and a page."""

from evenhand.reports.pages.audit.page import Audit
from evenhand.reports.pages.audit.values import (
    COMPARED_RATES,
    FOUR_FIFTHS,
    RATES,
    SIGNIFICANCE,
    Band,
    Breakdown,
    Check,
    Comparison,
    Estimate,
    GroupRates,
    Harm,
    Requirement,
    Scan,
    ScoreCurves,
    Source,
    Subgroup,
    Verdict,
)

__all__ = [
    "COMPARED_RATES",
    "FOUR_FIFTHS",
    "RATES",
    "SIGNIFICANCE",
    "Audit",
    "Band",
    "Breakdown",
    "Check",
    "Comparison",
    "Estimate",
    "GroupRates",
    "Harm",
    "Requirement",
    "Scan",
    "ScoreCurves",
    "Source",
    "Subgroup",
    "Verdict",
]
