"""The systemd units, installed in a scratch root and judged by systemd's own analyser."""

import shutil
import subprocess

import pytest
from test_fetch import FETCH

from harness import ROOT, exporter_bin, run

UNITS = ROOT / "contrib/systemd"
SERVICES = ["hdfs-smallfiles-exporter.service", "hdfs-smallfiles-fetch@prod.service"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    shutil.copytree("/lib/systemd/system", root / "usr/lib/systemd/system", symlinks=True)
    for unit in UNITS.glob("hdfs-*"):
        run("install", "-D", "-m", "644", unit, root / "etc/systemd/system" / unit.name)
    run("install", "-D", FETCH, root / "usr/local/bin/hdfs-fetch-checkpoint")
    run("install", "-D", exporter_bin(), root / "usr/local/bin/hdfs-smallfiles-exporter")
    run("install", "-D", "/bin/true", root / "bin/kill")
    return root


@pytest.mark.parametrize("unit", [*SERVICES, "hdfs-smallfiles-fetch@prod.timer"])
def test_the_unit_verifies_without_a_warning(root, unit):
    command = ["systemd-analyze", "verify", f"--root={root}", "--recursive-errors=no", "--man=no", unit]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("unit", SERVICES)
def test_the_exposure_is_at_most_1_6_of_10(root, unit):
    run("systemd-analyze", "security", "--offline=true", f"--root={root}", "--threshold=16", unit)


def test_each_service_has_its_user(root):
    run("systemd-sysusers", f"--root={root}", UNITS / "sysusers.conf")
    users = {line.split(":")[0] for line in (root / "etc/passwd").read_text().splitlines()}
    lines = [line for unit in UNITS.glob("*.service") for line in unit.read_text().splitlines()]
    assert {line.removeprefix("User=") for line in lines if line.startswith("User=")} == users
