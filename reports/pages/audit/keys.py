"""An audit as JSON."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from evenhand.reports.pages.audit.values import Breakdown, GroupRates, Requirement, Scan

if TYPE_CHECKING:
    from evenhand.reports.pages.audit.page import Audit


def write_json(audit: "Audit") -> str:
    """Return the keys that the manual lists. They depend on the table and the options alone, so there is no date."""
    main = _breakdown_keys(audit.by())
    keys = {
        "warnings": audit.warnings,
        "findings": audit.findings,
        "dropped_rows": audit.dropped_rows,
        **{name: main[name] for name in ("rows", "rows_with_outcome", "threshold", "reference", "groups", "overall")},
        **{name: main[name] for name in ("metrics", "four_fifths", "noise_floors")},
        "breakdowns": list(map(_breakdown_keys, audit.breakdowns)),
        "requirements": list(map(_requirement_keys, audit.requirements)),
        "passed": audit.passed,
        "scan": None if audit.scan is None else _scan_keys(audit.scan),
        "notes": audit.notes,
    }
    return json.dumps(json.loads(json.dumps(keys), parse_constant=lambda _: None), indent=1)


def _breakdown_keys(breakdown: Breakdown) -> dict[str, Any]:
    return asdict(breakdown) | {
        "rows": sum(group.rows for group in breakdown.groups.values()),
        "rows_with_outcome": sum(group.rows_with_outcome or 0 for group in breakdown.groups.values()),
        "groups": {name: _group_keys(group) for name, group in breakdown.groups.items()},
        "overall": _group_keys(breakdown.overall),
    }


def _group_keys(group: GroupRates) -> dict[str, Any]:
    return {
        **{name: value for name, value in asdict(group).items() if name != "rates"},
        **{rate: estimate.value for rate, estimate in group.rates.items()},
        "intervals": {rate: [estimate.low, estimate.high] for rate, estimate in group.rates.items()},
        "notes": {rate: estimate.note for rate, estimate in group.rates.items() if estimate.note},
    }


def _requirement_keys(requirement: Requirement) -> dict[str, Any]:
    return {"verdict": requirement.verdict, **asdict(requirement)}


def _scan_keys(scan: Scan) -> dict[str, Any]:
    return asdict(scan) | {"subgroups": [{"description": one.description, **asdict(one)} for one in scan.subgroups]}
