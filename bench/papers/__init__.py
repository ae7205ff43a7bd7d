"""All that is particular to the reproduced papers. The engine finds it through entry points."""

from pathlib import Path

STUDIES = Path(__file__).parent / "studies"
KAMISHIMA = STUDIES / "kamishima.toml"
THESIS = STUDIES / "thesis.toml"
THESIS_EXTENSIONS = STUDIES / "thesis-extensions.toml"
