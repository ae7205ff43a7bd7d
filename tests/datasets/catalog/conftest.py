import sys

import pytest

from evenhand.datasets import load


@pytest.fixture
def load_from_disk(require_on_disk):
    """Load a dataset that is on disk."""

    def load_(name, **options):
        require_on_disk(name)
        return load(name, **options)

    return load_


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a package of one module, whose ``RECIPE`` it offers under an id."""

    def install_(name, source, package="first"):
        module = f"{package}_{tmp_path.name}"
        info = tmp_path / "site" / f"{module}-1.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[evenhand.datasets]\n{name} = {module}:RECIPE\n")
        (info.parent / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)
        modules.append(module)

    modules = []
    yield install_
    for module in modules:
        sys.modules.pop(module, None)
