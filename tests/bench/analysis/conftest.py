import pytest

from evenhand.bench import Study, run


@pytest.fixture
def small_run(tmp_path, no_charts):
    def run_it(datasets, methods, plugins=(), **keys):
        study = Study(name="small", datasets=datasets, methods=methods, **{"seeds": 3, "frontiers": False} | keys)
        return run(study, out=tmp_path / "out", jobs=1, plugins=plugins, quiet=True)

    return run_it
