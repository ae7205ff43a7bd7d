import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evenhand.bench import inventory
from evenhand.datasets import InputError, fetch, load
from evenhand.datasets.catalog.downloads.files import data_folder

CONTENT = b"sex,debt,loan\n" + b"f,1,yes\nf,2,no\nm,3,yes\nm,4,no\n" * 5000
PACKAGE = """
import pandas as pd
from evenhand.datasets import Card, Recipe, RemoteFile

FILES = tuple(RemoteFile(name, "{address}/" + name, "{sha256}", {size}) for name in ["loans.csv", "more.csv"])
table = lambda: pd.read_csv(FILES[0].path)
RECIPE = Recipe(Card("Loans"), table, "loan", "yes", {{"sex": "m"}}, files=FILES, rows=20000)
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *args):
        pass


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def server(folder, install, monkeypatch):
    """Serve the two files of a dataset called ``loans`` on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body = [], 200, CONTENT
        server.address = f"http://127.0.0.1:{server.server_port}"
        sha256 = hashlib.sha256(CONTENT).hexdigest()
        install("loans", PACKAGE.format(address=server.address, sha256=sha256, size=len(CONTENT)))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def go_offline(server):
    server.shutdown()
    server.server_close()


def assert_refused(cause, server, folder):
    with pytest.raises(InputError, match=cause) as refusal:
        load("loans")
    for name in ("loans.csv", "more.csv"):
        assert f"{server.address}/{name}\n    as {folder / name}" in str(refusal.value)


def test_the_first_use_downloads_with_progress_and_later_ones_do_not(server, folder, capsys):
    assert len(load("loans")) == 20_000
    shown = capsys.readouterr()
    assert (shown.out, shown.err.count("150.0/150.0 kB")) == ("", 2)
    go_offline(server)
    assert len(load("loans")) == 20_000
    assert server.requests == ["/loans.csv", "/more.csv"]
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"loans.csv": CONTENT, "more.csv": CONTENT}


def test_being_offline_is_explained(server, folder):
    go_offline(server)
    assert_refused("cannot be reached", server, folder)
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(200, CONTENT.upper(), "wrong SHA-256 hash"), (200, CONTENT[:100_000], "broke off"), (404, b"", "status 404")],
    ids=["wrong hash", "broken transfer", "gone"],
)
def test_a_bad_answer_is_explained_and_leaves_nothing(status, body, cause, server, folder):
    server.status, server.body = status, body
    assert_refused(cause, server, folder)
    assert not list(folder.iterdir())


def test_a_folder_that_cannot_be_made_is_explained_before_any_request(server, folder):
    folder.write_text("A file is in the way.")
    assert_refused("cannot be written to", server, folder)
    assert not server.requests


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs a user whom permissions stop")
def test_a_read_only_folder_is_explained(server, folder):
    folder.mkdir(mode=0o555)
    assert_refused("cannot be written to", server, folder)


def test_files_put_in_place_need_no_request_and_no_write(server, folder):
    folder.mkdir()
    for name in ("loans.csv", "more.csv"):
        (folder / name).write_bytes(CONTENT)
    os.utime(folder, (0, 0))
    assert len(load("loans")) == 20_000
    assert (server.requests, folder.stat().st_mtime) == ([], 0)


def test_a_damaged_file_is_downloaded_again(server, folder):
    fetch("loans")
    (folder / "loans.csv").write_bytes(CONTENT[:-7])
    assert len(load("loans")) == 20_000
    assert server.requests[2:] == ["/loans.csv"]


def test_a_damaged_file_is_never_read_when_offline(server, folder):
    fetch("loans")
    (folder / "loans.csv").write_bytes(CONTENT[:-7])
    go_offline(server)
    with pytest.raises(InputError, match="wrong hash"):
        load("loans")


def test_the_list_shows_size_and_presence_without_downloading(server, folder, cli):
    assert "Loans (20,000 rows, 0.3 MB, not downloaded)" in cli("list").stdout
    assert (server.requests, folder.exists()) == ([], False)
    fetch("loans")
    on_disk = {entry["id"]: entry["on_disk"] for entry in inventory()["datasets"]}
    assert [on_disk[name] for name in ("loans", "adult", "hmda")] == [True, True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep caches elsewhere")
def test_files_go_to_the_users_cache_by_default(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_DATA", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert data_folder() == tmp_path / "evenhand"


def test_a_bundled_dataset_loads_without_the_download_libraries():
    code = "import sys, evenhand.datasets as d; d.load('german'); print({'pooch', 'requests'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(os.name != "posix", reason="Only POSIX has a umask.")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_download_follows_the_umask(server, folder, umask, mode):
    before = os.umask(umask)
    try:
        fetch("loans")
    finally:
        os.umask(before)
    assert (folder / "loans.csv").stat().st_mode & 0o777 == mode
