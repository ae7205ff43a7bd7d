"""Reading what earlier releases wrote. Each step turns one format into the next, in memory.

An archive states its own format, so it is never rewritten, and a folder may hold archives of several formats.
"""

import json
import re
from typing import Any

import numpy as np

from evenhand.reports.run_info import GroupInfo

FORMAT_VERSION = 2

Keys = dict[str, Any]
Arrays = dict[str, np.ndarray]


def upgrade_manifest(manifest: Keys) -> Keys:
    """Return the keys of a manifest in today's format."""
    return _manifest_from_1(manifest) if manifest["format_version"] == 1 else manifest


def upgrade_archive(about: Keys, arrays: Arrays) -> tuple[Keys, Arrays]:
    """Return the description and the arrays of a record in today's format."""
    return (about, arrays) if "format" in about else _archive_from_1(about, arrays)


def _manifest_from_1(manifest: Keys) -> Keys:
    context = manifest["context"]
    split = ""
    if both := re.fullmatch(r"(.*? seeds?\.) (.*)", context["protocol"]):  # The seeds, and then every dataset's split.
        context["protocol"], split = both.groups()
    for dataset in context["datasets"]:
        dataset["split"] = split
        dataset["id"] = dataset["name"]
        dataset["holds_out"] = context["test_share"] is not None
        dataset["in_sample"] = context["in_sample"]
        dataset["groups"] = {
            name: GroupInfo.of(rows=bad + good, people=bad + good, base_rate=good / max(bad + good, 1))
            for name, (bad, good) in dataset["groups"].items()
        }
    for cell in manifest["cells"]:
        if cell["contents"] == "predictions":  # Validation rows chose the strength, and nothing else.
            strength = context["methods"][cell["method"]]["strength"]
            fixed = {name: value for name, value in json.loads(cell["params"]).items() if name != strength}
            cell["contenders"] = [{"params": json.dumps(fixed, ensure_ascii=False), "classifier": cell["classifier"]}]
    return manifest | {"format_version": 2}


def _archive_from_1(about: Keys, arrays: Arrays) -> tuple[Keys, Arrays]:
    """Format 1 has the arrays ``SETTING/SPLIT/NAME``, and knows nothing of positions, people or weights."""
    places = [name.split("/")[:2] for name in arrays if name.endswith("/y")]
    for number, (setting, split) in enumerate(places):
        for old, new in {"y": "labels", "predictions": "decisions", "groups": "groups", "scores": "scores"}.items():
            arrays[f"predictions/{number}/{new}"] = arrays.pop(f"{setting}/{split}/{old}")
    unknown = {"fit_seconds": np.nan, "predict_seconds": np.nan, "files_read": {}}
    return about | unknown | {"format": 2, "measurements": about["figures"], "places": places}, arrays
