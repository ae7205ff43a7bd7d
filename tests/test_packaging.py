import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
FOLDERS = ["bench", "datasets", "methods", "metrics", "reports"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The wheel, and the names that it should hold."""
    folder = tmp_path_factory.mktemp("wheel")
    source = folder / "source"
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {f"evenhand/{path.relative_to(source).as_posix()}" for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = folder.glob("*.whl")
    return zipfile.ZipFile(wheel), expected


def link_dependencies(site):
    """Link what pyproject.toml requires, and what that requires, into a folder. No extra is among it."""
    waiting = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    seen = set()
    while waiting:
        needed = Requirement(waiting.pop())
        if needed.name in seen or (needed.marker and not needed.marker.evaluate({"extra": ""})):
            continue
        seen.add(needed.name)
        installed = metadata.distribution(needed.name)
        waiting += installed.requires or []
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(installed.locate_file(top))


def test_the_wheel_holds_every_source_and_data_file(built):
    wheel, expected = built
    assert {name for name in wheel.namelist() if name.startswith("evenhand/")} == expected


@pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")
def test_the_wheel_runs_and_exits_with_its_own_dependencies_and_no_other_program(built, tmp_path):
    built[0].extractall(tmp_path / "site")
    link_dependencies(tmp_path / "site")
    (tmp_path / "study.toml").write_text(
        'datasets = [{ file = "loans.csv", label = "repaid", favorable = "yes", protected = "sex" }]\n'
        'methods = ["baseline", "reweighing"]\nseeds = 1\nfrontiers = false\n'
        '[[tables]]\nname = "t"\nmetrics = ["accuracy"]'
    )
    shutil.copy(ROOT / "tests" / "inputs" / "traps" / "dates-matter.csv", tmp_path / "loans.csv")
    python = tmp_path / "bare" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    environment = {"PYTHONPATH": str(tmp_path / "site"), "PATH": "", "HOME": os.environ.get("HOME", str(tmp_path))}
    command = [python, "-c", "from evenhand.bench.cli import app; app()", "run", "study.toml", "--jobs", "2"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert (done.returncode, "Reweighing" in done.stdout) == (0, True), done.stderr
    assert subprocess.run([python, "-c", "import pytest"], env=environment, capture_output=True).returncode == 1
