import errno
from pathlib import Path

import pytest

from evenhand.bench import Study, run

ROLES = ["--label", "loan", "--favorable", "yes", "--protected", "group"]
QUICK = ["--method", "constant", "--seeds", 1, "--jobs", 1]


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_no_table_takes_the_default_folder_of_another(cli, make_loans):
    for seed, name in enumerate(["loans.csv", "cards.csv", "2025/loans.csv"]):
        Path(name).parent.mkdir(exist_ok=True)
        data = make_loans(200, seed=seed)
        data.restore(data).to_csv(name, index=False)
        before = files_in("results")
        assert cli("run", "--data", name, *ROLES, *QUICK).exit_code == 0
        assert before.items() <= files_in("results").items()
    assert "results/loans:" in cli("run", "--data", "loans.csv", *ROLES, *QUICK, "--drop", "skill").stdout
    assert sorted(path.name for path in Path("results").iterdir()) == ["cards", "loans", "loans-2"]


def test_two_frames_with_one_name_get_a_folder_each(cli, make_loans):
    study = Study.read("smoke").replace(methods=["constant"], seeds=1, frontiers=False)
    folders = [run(study, datasets=[make_loans(200, seed=seed)], jobs=1, quiet=True).folder for seed in (0, 1, 0)]
    assert [folder.name for folder in folders] == ["loans", "loans-2", "loans"]


@pytest.mark.parametrize("room", [1, 6])
def test_a_disk_that_fills_among_the_reports_leaves_them_all_old(room, cli, monkeypatch):
    command = ["run", "smoke", "--method", "constant", "--jobs", 1, "--seeds"]
    cli(*command, 2)
    before, written, write = files_in("results"), [], Path.write_bytes

    def write_until_full(path, content):
        if len(written) == room:
            raise OSError(errno.ENOSPC, "No space left on device")
        written.append(write(path, content))

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    assert cli(*command, 1).exit_code == 2
    assert files_in("results") == before


@pytest.mark.parametrize(
    "damage", [lambda old: old[:500], lambda old: b"", lambda old: old.replace(b"cells", b"x"), None]
)
def test_a_damaged_manifest_is_called_that_and_does_not_cost_the_store(damage, cli):
    command = ["run", "smoke", *QUICK]
    cli(*command)
    manifest = Path("results/smoke/manifest.json")
    manifest.write_bytes(damage(manifest.read_bytes())) if damage else manifest.unlink()
    stored = {path: path.stat().st_mtime_ns for path in Path("results/smoke/store").iterdir()}
    refused = cli("report", "results/smoke")
    assert (refused.exit_code, "manifest.json is damaged" in refused.stderr) == (2, True)
    assert (cli(*command).exit_code, cli("report", "results/smoke").exit_code) == (0, 0)
    assert {path: path.stat().st_mtime_ns for path in Path("results/smoke/store").iterdir()} == stored


def test_a_claim_that_a_new_run_no_longer_makes_is_removed(cli, make_loans):
    keys = {"name": "s", "datasets": [make_loans(300)], "methods": ["baseline", "reweighing"], "frontiers": False}
    for budget in (0.3, 0.2):
        run(Study(**keys, seeds=1, own_method="reweighing", budgets=[budget]), out="out", jobs=1, quiet=True)
    assert [path.name for path in Path("out/claims").iterdir()] == ["own-method-loans-demographic-parity-0.2.tex"]
