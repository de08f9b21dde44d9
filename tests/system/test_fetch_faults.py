"""The fetch script against a stand-in for what a real NameNode will not do on demand."""

import hashlib
import json
import os
import signal
import stat
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from test_fetch import FETCH, fetch, visible

from harness import DATA, HOUR, checkpoints, wait_for

IMAGE = checkpoints(DATA / "features")[0].read_bytes()
NOON = 1_796_126_400


def name(txid):
    return f"fsimage_{txid:019}"


def copies(*txids):
    return [name(txid) + suffix for txid in txids for suffix in ("", ".md5")]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        node = self.server
        if self.path.startswith("/jmx"):
            journal = {"MostRecentCheckpointTxId": f"{node.txid}", "LastAppliedOrWrittenTxId": f"{node.txid}"}
            attributes = {
                "JournalTransactionInfo": json.dumps(journal),
                "BlockPoolId": node.pool,
                "LastCheckpointTime": node.saved * 1000,
            }
            wanted = self.path.split("::")[1]
            if wanted == "LastCheckpointTime":
                vars(node).update(node.meanwhile)
            self.answer(200, {}, json.dumps({"beans": [{wanted: attributes[wanted]}]}).encode())
        else:
            node.downloads += 1
            self.answer(node.status, node.headers, node.body)
            if node.stall:
                node.closing.wait()

    def answer(self, status, headers, body):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    """Answers as a healthy NameNode does, until its attributes are changed."""

    def __init__(self, **changes):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.downloads, self.closing, self.meanwhile = 0, threading.Event(), {}
        self.txid, self.saved, self.pool = 100, NOON, "BP-1-127.0.0.1-1"
        self.status, self.body, self.stall = 200, IMAGE, False
        self.headers = {"Content-Length": len(IMAGE), "X-MD5-Digest": hashlib.md5(IMAGE).hexdigest()}
        vars(self).update(changes)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def fetch_from(folder, *nodes):
    return fetch("--jmx-cache=0", folder, *(node.url for node in nodes))


@pytest.fixture
def background(tmp_path):
    """Starts the script on `tmp_path`, and stops it after the test."""
    processes = []

    def launch(*args):
        processes.append(subprocess.Popen([FETCH, "--jmx-cache=0", tmp_path, *args]))
        return processes[-1]

    yield launch
    for process in processes:
        process.terminate()
        process.wait(10)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"body": IMAGE[:1000]}, "curl: (18)"),
        ({"body": IMAGE[:-1] + b"?"}, "does not match the NameNode's MD5 digest"),
        ({"body": IMAGE[:1000], "headers": {}}, "neither a digest nor a length"),
        ({"body": b"<html>", "headers": {"Content-Length": 6}}, "not an fsimage"),
        ({"status": 410}, "HTTP 410"),
        ({"status": 302}, "give the address that it redirects to"),
        ({"txid": "soon"}, "gave 'soon' for a number"),
    ],
    ids=["cut", "damaged", "unbounded", "login-page", "gone", "redirect", "not-a-number"],
)
def test_a_failed_download_leaves_nothing_and_the_next_namenode_is_tried(start, tmp_path, fault, message):
    faulty = start(StandIn(**fault))
    done = fetch_from(tmp_path, faulty)
    assert (done.returncode, os.listdir(tmp_path)) == (1, [".fetch.lock"])
    assert message in done.stderr

    assert fetch_from(tmp_path, faulty, start(StandIn())).returncode == 0
    assert (tmp_path / name(100)).read_bytes() == IMAGE


def test_a_copy_is_dated_private_and_downloaded_once(start, tmp_path):
    node = start(StandIn())
    assert [fetch_from(tmp_path, node).returncode for _ in range(2)] == [0, 0]
    copy = (tmp_path / name(100)).stat()
    assert (node.downloads, copy.st_mtime, stat.S_IMODE(copy.st_mode)) == (1, NOON, 0o640)


def test_a_copy_never_gets_the_next_checkpoints_date(start, tmp_path):
    node = start(StandIn(meanwhile={"txid": 200, "saved": NOON + HOUR}))
    assert "a newer checkpoint has just appeared" in fetch_from(tmp_path, node).stderr
    assert fetch_from(tmp_path, node).returncode == 0
    assert (visible(tmp_path), node.downloads) == (copies(200), 1)


def test_no_digest_is_made_up(start, tmp_path):
    assert fetch_from(tmp_path, start(StandIn(headers={"Content-Length": len(IMAGE)}))).returncode == 0
    assert visible(tmp_path) == [name(100)]


def test_only_its_own_old_copies_are_pruned(start, tmp_path):
    for other in [*copies(5), "notes.txt"]:
        (tmp_path / other).write_text("someone else's")
    node = start(StandIn())
    for node.txid in (8, 99, 100, 1000):
        assert fetch_from(tmp_path, node).returncode == 0
    assert visible(tmp_path) == [*copies(5, 100, 1000), "notes.txt"]


def test_a_deleted_copy_is_fetched_again(start, tmp_path):
    node = start(StandIn())
    fetch_from(tmp_path, node)
    (tmp_path / name(100)).unlink()
    fetch_from(tmp_path, node)
    assert visible(tmp_path) == copies(100)


def test_a_namenode_that_is_behind_is_not_used(start, tmp_path):
    behind, ahead = start(StandIn(txid=90, saved=NOON - HOUR)), start(StandIn())
    assert fetch_from(tmp_path, behind, ahead).returncode == 0
    assert fetch_from(tmp_path, behind).returncode == 0
    ahead.txid, ahead.status = 110, 410
    assert fetch_from(tmp_path, behind, ahead).returncode == 1
    assert (visible(tmp_path), behind.downloads) == (copies(100), 0)


def test_a_restored_namespace_replaces_the_later_copies(start, tmp_path):
    fetch_from(tmp_path, start(StandIn()))
    assert fetch_from(tmp_path, start(StandIn(txid=40, saved=NOON + HOUR))).returncode == 0
    assert visible(tmp_path) == copies(40)


def test_two_nameservices_are_not_mixed(start, tmp_path):
    done = fetch_from(tmp_path, start(StandIn()), start(StandIn(pool="BP-2-127.0.0.1-2")))
    assert (done.returncode, visible(tmp_path)) == (1, [])
    assert "different nameservices" in done.stderr


def test_a_stalled_download_holds_the_lock_and_a_signal_clears_it_away(start, background, tmp_path):
    node = start(StandIn(body=IMAGE[:1000], stall=True))
    process = background(node.url)
    wait_for((tmp_path / ".fetch.part").exists, "the download to start")
    assert visible(tmp_path) == []
    assert "another fetch is writing" in fetch_from(tmp_path, node).stderr
    process.send_signal(signal.SIGTERM)
    assert (process.wait(5), os.listdir(tmp_path)) == (143, [".fetch.lock"])


def test_as_a_sidecar_it_outlives_failures(start, background, tmp_path):
    node = start(StandIn(status=410))
    background("--every=1", node.url)
    wait_for(lambda: node.downloads, "a failed download")
    node.status = 200
    wait_for(lambda: visible(tmp_path) == copies(100), "the first checkpoint")
    node.txid = 200
    wait_for(lambda: visible(tmp_path) == copies(100, 200), "the second checkpoint")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (".", "give a folder and at least one NameNode URL"),
        ("typo URL", "'typo' is not a folder"),
        ("name URL", "a NameNode's own storage"),
        (". hdfs://127.0.0.1:1", "is not a NameNode's web address"),
        (". http://me:secret@127.0.0.1:1", "put it in --curl-config"),
        ("--keep 0 . URL", "--keep needs a whole number of at least 1, not '0'"),
        ("--every 5m . URL", "--every needs a whole number"),
        ("--cacert typo . URL", "--cacert needs a file that this user can read, not 'typo'"),
        ("--principal me . URL", "give --keytab and --principal together"),
        ("--insecure . URL", "unknown option --insecure"),
    ],
)
def test_bad_usage_is_named(start, tmp_path, arguments, message):
    (tmp_path / "name/current").mkdir(parents=True)
    (tmp_path / "name/current/seen_txid").touch()
    done = fetch(*arguments.replace("URL", start(StandIn()).url).split(), cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert "secret" not in done.stderr
