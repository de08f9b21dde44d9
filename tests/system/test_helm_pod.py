"""The rendered pod, run with the real programs.

This file does the work of a kubelet (volumes, arguments, probes) and of the Prometheus operator
(a ServiceMonitor becomes a scrape configuration), with folders in place of mounts.
"""

import base64
import json
import os
import re
import shutil
import ssl
import urllib.error

import pytest
from test_fetch import FETCH, SecureCluster
from test_fetch_faults import StandIn
from test_helm import CHART, RELEASE, one, render

from harness import (
    DATA,
    Process,
    Prometheus,
    Server,
    checkpoints,
    copy_checkpoint,
    exporter_bin,
    get,
    run,
)

IMAGE = checkpoints(DATA / "features")[0]


@pytest.fixture
def objects(tmp_path):
    """The Secrets and claims that the scenarios expect to exist, as a folder each."""
    folder = tmp_path / "objects"
    for name, host in [("exporter-tls", f"{RELEASE}.hdfs.svc"), ("prometheus-tls", "prometheus")]:
        (folder / name).mkdir(parents=True)
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        run(*f"{request} -subj /CN=ca-{name} -keyout ca.key -out ca.crt".split(), cwd=folder / name)
        leaf = f"-addext subjectAltName=DNS:{host} -addext basicConstraints=CA:FALSE"
        signed = f"{request} -subj /CN={name} {leaf} -CA ca.crt -CAkey ca.key -keyout tls.key -out tls.crt"
        run(*signed.split(), cwd=folder / name)
    put(folder / "client-ca", {"ca.crt": (folder / "prometheus-tls/ca.crt").read_bytes()})
    put(folder / "scrape-password", {"username": b"prometheus", "password": b"example"})
    return folder


def put(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


class Pod:
    def __init__(self, manifests, objects):
        self.manifests, self.objects = manifests, objects
        self.spec = one(manifests, "Deployment")["spec"]["template"]["spec"]
        for manifest in manifests:
            decode = base64.b64decode if manifest["kind"] == "Secret" else str.encode
            files = {name: decode(text) for name, text in manifest.get("data", {}).items()}
            put(objects / manifest["metadata"]["name"], files)
        self.volumes = {volume["name"]: self.make(volume) for volume in self.spec["volumes"]}

    def make(self, volume):
        folder = self.objects.parent / "volumes" / volume["name"]
        folder.mkdir(parents=True)
        if source := volume.get("secret") or volume.get("configMap"):
            origin = self.objects / (source.get("secretName") or source["name"])
            for item in source.get("items") or [{"key": key, "path": key} for key in os.listdir(origin)]:
                shutil.copy(origin / item["key"], folder / item["path"])
        return folder

    def localiser(self, container):
        """A function that turns the container's paths, in any text, into ours."""
        mounts = {mount["mountPath"]: self.volumes[mount["name"]] for mount in container["volumeMounts"]}
        pattern = re.compile(rf"(?<![^= ])({'|'.join(map(re.escape, mounts))})(?=/|$)", re.MULTILINE)
        return lambda text: pattern.sub(lambda match: str(mounts[match[1]]), text)

    def run(self, start):
        for container in self.spec["containers"][1:]:
            start(Sidecar(container, self.localiser(container)))
        container = self.spec["containers"][0]
        local = self.localiser(container)
        if "web" in self.volumes:
            config = self.volumes["web"] / "web.yml"
            config.write_text(local(config.read_text()))
        self.exporter = start(MainContainer(container, local))
        for probe in ("livenessProbe", "readinessProbe"):
            self.exporter.wait_for(lambda name=probe: self.exporter.passes(container[name]), probe)

    def scrape_config(self):
        (endpoint,) = one(self.manifests, "ServiceMonitor")["spec"]["endpoints"]

        def path(selector):
            return str(self.objects / selector["name"] / selector["key"])

        config = {"job_name": RELEASE, "static_configs": [{"targets": [self.exporter.address]}]}
        config["scheme"] = endpoint.get("scheme", "http")
        if tls := endpoint.get("tlsConfig"):
            config["tls_config"] = {"server_name": tls["serverName"], "ca_file": path(tls["ca"]["secret"])}
            if "cert" in tls:
                config["tls_config"]["cert_file"] = path(tls["cert"]["secret"])
                config["tls_config"]["key_file"] = path(tls["keySecret"])
        if login := endpoint.get("basicAuth"):
            with open(path(login["username"])) as username:
                config["basic_auth"] = {"username": username.read(), "password_file": path(login["password"])}
        return config

    def assert_scraped(self, start, *nameservices):
        prometheus = start(Prometheus(scrape_configs=[self.scrape_config()]))

        def served():
            return {labels["nameservice"] for labels, _ in prometheus.query("hdfs_small_files")}

        prometheus.wait_for(lambda: served() == set(nameservices), f"figures for {nameservices}")
        assert prometheus.query("min(hdfs_smallfiles_exporter_state_writable)") == [({}, 1)]
        return prometheus


class Sidecar(Process):
    def __init__(self, container, local):
        super().__init__()
        env = {variable["name"]: local(variable["value"]) for variable in container["env"]}
        command = [FETCH, *map(local, container["args"])]
        self.launch(command, lambda: "fetched" in self.output(), env={"PATH": os.environ["PATH"]} | env)


class MainContainer(Server):
    def __init__(self, container, local):
        super().__init__()
        (port,) = container["ports"]
        args = [
            local(arg).replace(f"=:{port['containerPort']}", f"={self.address}") for arg in container["args"]
        ]
        self.launch([exporter_bin(), *args], self.listening)

    def get(self, scheme, path):
        """As a kubelet does: without credentials, and trusting any certificate."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return get(f"{scheme.lower()}://{self.address}{path}", context=context)

    def passes(self, probe):
        if "tcpSocket" in probe:
            return self.listening()
        self.get(probe["httpGet"]["scheme"], probe["httpGet"]["path"])
        return True


def test_a_claim_is_served_and_an_empty_one_does_not_stall_the_install(start, objects):
    pod = Pod(render("claim", "--set=serviceMonitor.enabled=true"), objects)
    pod.run(start)
    copy_checkpoint(IMAGE, pod.volumes["checkpoints"])
    pod.assert_scraped(start, "default")
    assert os.listdir(pod.volumes["state"])


def test_a_namenodes_own_folder_is_served_over_tls(start, objects):
    pod = Pod(render("host-path"), objects)
    copy_checkpoint(IMAGE, pod.volumes["checkpoints"] / "current")
    pod.run(start)
    pod.assert_scraped(start, "prod")


def test_client_certificates_and_every_configuration_key(start, objects):
    manifests = render("nfs")
    schema = json.loads((CHART / "values.schema.json").read_text())["properties"]["config"]
    config = one(manifests, "ConfigMap")["data"]["config.yml"]
    keys = [key for part in (schema, *schema["properties"].values()) for key in part.get("properties", [])]
    assert [key for key in keys if f"{key}:" not in config] == []

    pod = Pod(manifests, objects)
    for folder in ("prod", "old/archive"):
        copy_checkpoint(IMAGE, pod.volumes["checkpoints"] / folder)
    pod.run(start)
    prometheus = pod.assert_scraped(start, "prod", "archive")
    assert prometheus.query("min(hdfs_small_file_limit_bytes)") == [({}, 64_000_000)]
    with pytest.raises(OSError):
        pod.exporter.get("https", "/metrics")


def test_each_nameservice_has_its_sidecar(start, objects):
    namenodes = {name: [start(StandIn()).url] for name in ("Prod_1", "archive")}
    fetch = json.dumps({"namenodes": namenodes, "extraArgs": ["--jmx-cache=0"]})
    put(objects / "hadoop-ca", {"bundle.pem": (objects / "client-ca/ca.crt").read_bytes()})
    pod = Pod(render("federation", f"--set-json=fetch={fetch}"), objects)
    pod.run(start)
    pod.assert_scraped(start, *namenodes)


def test_from_a_kerberised_namenode_to_a_prometheus_with_a_password(start, objects, tmp_path):
    cluster = SecureCluster(start, tmp_path)
    put(objects / "smallfiles-keytab", {"krb5.keytab": cluster.kdc.keytab("smallfiles").read_bytes()})
    put(objects / "hadoop-ca", {"ca.crt": cluster.ca.read_bytes()})
    manifests = render(
        "kerberos",
        f"--set=fetch.namenodes.prod={{{cluster.url}}},fetch.extraArgs={{--jmx-cache=0}}",
        f"--set-file=fetch.kerberos.krb5Conf={cluster.kdc.env['KRB5_CONFIG']}",
    )
    pod = Pod(manifests, objects)
    pod.run(start)
    assert pod.assert_scraped(start, "prod").query("sum(hdfs_small_files)") == [({}, 1)]
    with pytest.raises(urllib.error.HTTPError, match="401"):
        pod.exporter.get("https", "/metrics")
