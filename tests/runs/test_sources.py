"""Runs on raw packs, alone and beside bundles."""

import shutil

import pytest

from support.models import BUNDLE, by_role, with_fault
from support.server import error


@pytest.fixture
def pack(cli):
    (pack := cli.folder / "pack").mkdir()
    (pack / "prices.csv").write_text("Item,Description,Unit,Quantity,Rate,Amount\n1,Trench,m,120,450.00,54000.00\n")
    (pack / "spec.txt").write_text("Trenches are 600 mm wide.")
    return pack


def test_import_options_go_to_the_raw_pack_beside_a_bundle(cli, pack):
    cli("run", BUNDLE, pack, "--offline", "--currency", "NOK", "--run-id", "r").ok()
    assert [each["currency"] for each in cli.artefact("result")["totals"]] == ["EUR", "NOK"]
    assert "every project" in cli("run", BUNDLE, pack, "--offline", "--schedule", pack / "prices.csv").refused


@pytest.mark.parametrize("meanwhile", ["moved", "imported again"])
def test_a_run_on_a_raw_pack_resumes_while_its_content_is_the_same(cli, server, pack, meanwhile):
    server.model = with_fault(by_role(), error(400, "invalid_request_error", "Bad"), at=1)
    assert cli("run", pack, "--run-id", "r").stopped
    if meanwhile == "moved":
        shutil.rmtree(cli.folder / "outbox/bundles")
        cli("resume", "r", "--bundle", shutil.move(pack, cli.folder / "outbox/pack")).ok()
    else:
        cli("run", pack, "--offline", "--pick", "1").ok()
        cli("resume", "r").ok()
    assert cli.artefact("result")["completed"]
