"""MOVED."""

from evenhand.reports.run_info import SETTING_ID, SettingId  # noqa: F401

COLUMNS = [*SETTING_ID, "setting", "seed", "split", "metric", "group", "feature", "value", "note"]
INTERVAL_COLUMNS = [*SETTING_ID, "setting", "split", "metric", "group", "low", "high"]
