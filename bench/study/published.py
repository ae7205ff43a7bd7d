"""A paper's own values, to print beside ours."""

import csv
import json
from pathlib import Path

from evenhand.datasets import InputError
from evenhand.reports.context import PublishedValue
from evenhand.reports.tables.spec import Strict


class PublishedFile(Strict):
    """The ``[published]`` of a study: a CSV file with columns of ``results.csv``, and where its values come from."""

    file: str
    citation: str

    def read(self, folder: Path) -> list[PublishedValue]:
        """Return the values in the file, whose path starts at ``folder``."""
        try:
            rows = csv.DictReader((folder / self.file).read_text(encoding="utf-8-sig").splitlines())
            return [
                PublishedValue.model_validate(row | {"params": json.loads(row.get("params") or "{}")}) for row in rows
            ]
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"Cannot read {self.file}. It must be comma-separated, with the columns dataset, method, setting, "
                f"metric and value. {str(error).partition('For further')[0]}"
            ) from error
