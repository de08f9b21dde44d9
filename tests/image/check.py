"""The built images, each run as its configuration says, on a read-only root. Started by ./run."""

import json
import os
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

from test_fetch import SecureCluster

from harness import Process, run

USER = "65532:65532"


class Image:
    def __init__(self, name):
        self.config = json.loads(run("buildah", "inspect", "--type=image", name))["OCIv1"]["config"]
        self.root = Path(
            run("buildah", "mount", run("buildah", "from", "--pull-never", name).strip()).strip()
        )
        self.root.chmod(0o755)

    def command(self, mounts, args=None, env=(), own_network=False):
        """What an engine does for `run --read-only`. `mounts` maps a path to a folder of ours."""
        for path in ["/proc", "/dev", *mounts]:
            (self.root / path[1:]).mkdir(exist_ok=True)
        root = self.root
        steps = [["mount", "--bind", "-o", "ro", root, root]]
        steps += [["mount", "--rbind", path, f"{root}{path}"] for path in ("/proc", "/dev")]
        steps += [["mount", "-t", "tmpfs", "tmpfs", f"{root}/dev/shm"]]
        steps += [["mount", "--bind", folder, f"{root}{path}"] for path, folder in mounts.items()]
        steps += [["ip", "link", "set", "lo", "up"]] if own_network else []
        enter = ["exec", "env", "-i", *self.config["Env"], *env, shutil.which("chroot")]
        program = self.config["Entrypoint"] + (args or self.config["Cmd"])
        steps += [[*enter, f"--userspec={self.config['User']}", root, *program]]
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        return ["unshare", "--mount", *(["--net"] if own_network else []), "sh", "-c", script]


def test_the_fetcher_feeds_the_exporter(tmp_path):
    fetcher, exporter = Image("hdfs-smallfiles-fetcher"), Image("hdfs-smallfiles-exporter")
    assert fetcher.config["User"] == exporter.config["User"] == USER
    assert not (exporter.root / "usr/bin/sh").exists()
    # An engine fills a new volume from the image, owner included.
    assert list(exporter.config["Volumes"]) == ["/state"]
    run("cp", "-a", exporter.root / "state", fetcher.root / "checkpoints", tmp_path)
    copies, state, secrets = (tmp_path / name for name in ("checkpoints", "state", "secrets"))

    with ExitStack() as stack:
        cluster = SecureCluster(stack.enter_context, tmp_path)
        secrets.mkdir()
        for file in (cluster.ca, cluster.kdc.keytab("smallfiles")):
            shutil.copy(file, secrets)
        lines = Path(cluster.kdc.env["KRB5_CONFIG"]).read_text()
        (secrets / "krb5.conf").write_text(f"includedir /etc/krb5.conf.d/\n{lines}")
        run("chown", "-R", USER, secrets)
        args = (
            "--cacert=/secrets/ca.pem --keytab=/secrets/smallfiles.keytab --principal=smallfiles /checkpoints"
        )
        mounts = {"/checkpoints": copies, "/secrets": secrets}
        run(*fetcher.command(mounts, [*args.split(), cluster.url], ["KRB5_CONFIG=/secrets/krb5.conf"]))

        # The default command listens on every address, so it gets a network with only loopback.
        server = Process()
        command = exporter.command({"/checkpoints": copies, "/state": state}, own_network=True)
        server.launch(command, server.output)
        stack.enter_context(server)

        def metrics():
            curl = "curl --silent --noproxy * --retry 5 --retry-connrefused http://127.0.0.1:10709/metrics"
            return run("nsenter", "--net", "--target", server.process.pid, *curl.split())

        server.wait_for(lambda: 'hdfs_small_files{nameservice="default"} 1\n' in metrics(), "the figures")
        assert 'hdfs_smallfiles_exporter_state_writable{nameservice="default"} 1\n' in metrics()
        assert f'revision="{os.environ["GIT_REVISION"]}"' in metrics()
        server.stop()
        assert server.process.returncode == 0
