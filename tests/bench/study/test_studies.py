import pytest

from evenhand.bench import Study
from evenhand.bench.running.plan import plan_cells, plan_jobs
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.bench.study.definition import BUNDLED_STUDIES
from evenhand.bench.study.name_checks import check_declarations
from evenhand.methods import get_method, method_ids

CODE = Fingerprints()


def planned(name, data, device="cpu"):
    study = Study.read(name)
    study = study.replace(datasets=study.datasets[:1])
    return study, plan_cells(study, [data], {}, CODE, device)


@pytest.mark.parametrize("name", BUNDLED_STUDIES)
def test_every_bundled_study_plans_each_of_its_methods(name, german):
    study, cells = planned(name, german)
    check_declarations(study, study, {})
    assert {cell.method.id for cell in cells} - {"frontier"} == {entry.id for entry in study.methods}


def test_the_full_study_has_every_built_in_method():
    built_in = {name for name in method_ids() if get_method(name).__module__.startswith("evenhand.")}
    assert {entry.id for entry in Study.read("full").methods} == built_in


@pytest.mark.parametrize(
    ("name", "device", "jobs", "models"),
    [("thesis", "cpu", 5, 6), ("thesis", "cuda", 1, 30), ("default", "cuda", 1, 10)],
)
def test_the_gans_share_jobs_and_go_first(name, device, jobs, models, german):
    study, cells = planned(name, german, device)
    first = plan_jobs(cells, study.split)[:jobs]
    assert {cell.method.id for job in first for cell in job.cells} == {"fairgan", "impartialgan"}
    assert {len({(cell.params, cell.seed) for cell in job.cells}) for job in first} == {models}


def test_the_device_is_in_the_key_of_methods_that_use_it(german):
    on_cpu, on_gpu = (planned("smoke", german, device)[1] for device in ("cpu", "cuda"))
    differing = {cpu.method.id for cpu, gpu in zip(on_cpu, on_gpu, strict=True) if cpu.key != gpu.key}
    assert differing == {"fairgan", "impartialgan"}
