import pytest

from evenhand.bench import Study
from evenhand.bench.listing import describe_study
from evenhand.bench.running.plan import Plan
from evenhand.bench.running.settings import plan_pairings
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.bench.study.checks import check_declarations
from evenhand.bench.study.definition import study_names
from evenhand.datasets import load
from evenhand.methods import get_method, method_ids
from evenhand.methods.plugins import Plugins

CODE = Fingerprints()


def planned(name, data, device="cpu"):
    study = Study.read(name)
    study = study if study.is_fixed else study.replace(datasets=[data])
    return Plan(study, plan_pairings(study, {}, CODE, device), CODE)


@pytest.mark.parametrize("name", study_names())
def test_every_bundled_study_plans_each_of_its_methods(name, german):
    study = Study.read(name)
    check_declarations(study, study, Plugins())
    data = german if study.aim.outcome == "yes-or-no" else load("adult-hours").take(range(500))
    assert {cell.method for cell in planned(name, data).cells} - {"frontier"} == {entry.id for entry in study.methods}


def test_the_full_study_has_every_built_in_method_but_those_that_repeat_one():
    built_in = {name for name in method_ids("yes-or-no") if get_method(name).__module__.startswith("evenhand.")}
    repeats = {entry.id for entry in Study.read("libraries").methods if entry.id.startswith(("aif360-", "fairlearn-"))}
    assert {entry.id for entry in Study.read("full").methods} == built_in - repeats


@pytest.mark.parametrize(
    ("name", "device", "jobs", "models"),
    [("thesis", "cpu", 5, 6), ("thesis", "cuda", 1, 30), ("default", "cuda", 1, 10)],
)
def test_the_gans_share_jobs_and_go_first_in_each_seed(name, device, jobs, models, german):
    plan = planned(name, german, device)
    first_of_seed = {}
    for job in plan.jobs({cell.key for cell in plan.cells}):
        for cell in job.cells:
            first_of_seed.setdefault(cell.seed, job)
    first = {id(job): job for job in first_of_seed.values()}.values()
    assert len(first) == jobs
    assert {cell.setting.method.id for job in first for cell in job.cells} == {"fairgan", "impartialgan"}
    assert {len({(cell.setting, cell.seed) for cell in job.cells}) for job in first} == {models}


def test_the_device_is_in_the_key_of_methods_that_use_it(german):
    on_cpu, on_gpu = (planned("smoke", german, device).cells for device in ("cpu", "cuda"))
    differing = {cpu.method for cpu, gpu in zip(on_cpu, on_gpu, strict=True) if cpu.key != gpu.key}
    assert differing == {"fairgan", "impartialgan"}


def test_a_packages_study_that_cannot_be_imported_is_listed_with_its_error(tmp_path, monkeypatch):
    package = tmp_path / "faulty-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[evenhand.studies]\nfaulty = no_such_module:STUDY\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "The study 'faulty' failed to import: ModuleNotFoundError" in describe_study("faulty")["error"]
