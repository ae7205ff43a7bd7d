from pathlib import Path

import pytest

from evenhand.bench import generate
from evenhand.datasets import InputError, from_file


@pytest.fixture(scope="module")
def real(make_loans, tmp_path_factory):
    data, path = make_loans(400), tmp_path_factory.mktemp("real") / "loans.csv"
    data.restore(data).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def made(real):
    return generate(from_file(real, label="loan", favorable="yes", protected="group"), method="causal-mgraph")


@pytest.mark.parametrize("force", [False, True])
def test_save_never_replaces_the_real_table(made, real, tmp_path, force):
    before = real.read_bytes()
    (tmp_path / "link.csv").symlink_to(real)
    for out in (real, tmp_path / "link.csv"):
        with pytest.raises(InputError, match="is the real table"):
            made.save(out, force=force)
    assert real.read_bytes() == before


@pytest.mark.parametrize("name", ["out.csv", "out.csv.html"])
def test_someone_elses_table_or_page_is_replaced_only_by_force(made, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="--force"):
        made.save(tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    made.save(tmp_path / "out.csv", force=True)
    assert (tmp_path / name).read_bytes() != b"mine"


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_its_own_files_are_replaced_until_someone_edits_the_table(made, tmp_path, name):
    out = tmp_path / name
    assert made.save(out) == made.save(out)
    out.write_bytes(out.read_bytes() + b"a row of mine\n")
    with pytest.raises(InputError, match="--force"):
        made.save(out)


def test_the_command_refuses_before_reading_and_takes_force(cli, real):
    Path("out.csv").write_text("mine")
    options = ["--label", "loan", "--favorable", "yes", "--protected", "group", "--method", "causal-mgraph"]
    assert "--force" in cli("generate", "--data", "absent.csv", *options, "--out", "out.csv").stderr
    assert cli("generate", "--data", real, *options, "--out", "out.csv", "--force").exit_code == 0
    assert Path("out.csv").read_text().startswith("income,")
