import subprocess
import sys

import pytest

from evenhand.methods import check_method, get_method, method_ids


@pytest.mark.parametrize("method_id", method_ids())
def test_a_method_keeps_the_contract_and_declines_only_what_it_declares(method_id):
    declined = [finding.check for finding in check_method(method_id) if finding.status == "declined"]
    method = get_method(method_id)
    assert declined == ["weights"] * (not method.takes_weights) + ["three-groups"] * (method.max_groups == 2)


def test_listing_every_method_does_not_load_torch():
    code = "import sys; from evenhand.bench import inventory; inventory(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True).strip() == "False"
