import json

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def decisions():
    """Make each group's rows from (selected, size), with labels that alternate. ``a × b`` fills two columns."""

    def make(selected_of, columns=("group",)):
        rows = [
            (*group.split(" × "), "yes" if row % 2 else "no", "yes" if row < selected else "no")
            for group, (selected, size) in selected_of.items()
            for row in range(size)
        ]
        return pd.DataFrame(rows, columns=[*columns, "outcome", "decision"])

    return make


@pytest.fixture
def audit_json(cli):
    """Run ``evenhand audit`` and return its JSON."""

    def run(*args):
        done = cli("audit", *args, "--format", "json")
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)

    return run
