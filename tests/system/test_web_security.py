"""TLS, passwords and client certificates, with Prometheus, promtool and OpenSSL as the peers."""

import base64
import ssl
import subprocess
from urllib.error import HTTPError

import pytest

from harness import DATA, Exporter, Prometheus, exporter_bin, get, run, wait_for, write_yaml

FOLDER = DATA / "features"
PASSWORD = "correct horse"
USERS = {"prometheus": "$2y$10$N1eL/8rRSfo0eh7W7RpI8eKaq29HxsMFCWNCYxvfxP/fPunzMDOVm"}
TLS = {"cert_file": "server.crt", "key_file": "server.key"}
MUTUAL_TLS = TLS | {"client_ca_file": "ca.crt", "client_auth_type": "RequireAndVerifyClientCert"}
WITH_PASSWORD = {"tls_server_config": TLS, "basic_auth_users": USERS}
WITH_CERTIFICATE = {"tls_server_config": MUTUAL_TLS}
ROUTES = [
    "/",
    "/metrics",
    "/-/healthy",
    "/-/ready",
    "/browse?nameservice=default&path=/",
    "/api/v1/directory?nameservice=default&path=/",
]
UNKNOWN_ROUTE = "/no-such-page"


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """NAME.crt and NAME.key for a CA, its server and its client, and a client of another CA."""
    folder = tmp_path_factory.mktemp("pki")

    def issue(name, issuer=None, names=None):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2"
        command += f" -subj /CN={name} -out {name}.crt -keyout {name}.key"
        if issuer:
            command += f" -CA {issuer}.crt -CAkey {issuer}.key"
            command += f" -addext basicConstraints=CA:FALSE -addext subjectAltName={names}"
        else:
            command += " -addext keyUsage=critical,keyCertSign"
        run(*command.split(), cwd=folder)

    issue("ca")
    issue("other-ca")
    issue("server", "ca", "IP:127.0.0.1")
    issue("client", "ca", "DNS:prometheus")
    issue("stranger", "other-ca", "DNS:prometheus")
    return folder


def serve(start, pki, name, config):
    exporter = start(Exporter(FOLDER, "--web.config.file", write_yaml(pki / name, config)))
    exporter.url = f"https://{exporter.address}"
    return exporter


@pytest.fixture(scope="module")
def by_password(module_start, pki):
    return serve(module_start, pki, "password.yml", WITH_PASSWORD)


@pytest.fixture(scope="module")
def by_certificate(module_start, pki):
    return serve(module_start, pki, "certificate.yml", WITH_CERTIFICATE)


def client(pki, certificate=None):
    context = ssl.create_default_context(cafile=pki / "ca.crt")
    if certificate:
        context.load_cert_chain(pki / f"{certificate}.crt", pki / f"{certificate}.key")
    return context


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def test_prometheus_scrapes_only_with_the_right_credentials(start, pki, by_password, by_certificate):
    def job(name, exporter, password=None, certificate=None, scheme="https"):
        tls = {"ca_file": str(pki / "ca.crt")}
        if certificate:
            tls |= {"cert_file": f"{pki}/{certificate}.crt", "key_file": f"{pki}/{certificate}.key"}
        login = {"basic_auth": {"username": "prometheus", "password": password}} if password else {}
        targets = [{"targets": [exporter.address]}]
        return {"job_name": name, "scheme": scheme, "tls_config": tls, "static_configs": targets} | login

    jobs = [
        job("password", by_password, password=PASSWORD),
        job("wrong password", by_password, password="wrong"),
        job("no password", by_password),
        job("password without TLS", by_password, password=PASSWORD, scheme="http"),
        job("certificate", by_certificate, certificate="client"),
        job("certificate of another CA", by_certificate, certificate="stranger"),
        job("no certificate", by_certificate),
    ]
    prometheus = start(Prometheus(scrape_configs=jobs))

    def jobs_with(expression):
        return {labels["job"] for labels, _ in prometheus.query(expression)}

    admitted = {"password", "certificate"}
    wait_for(lambda: len(jobs_with("up")) == len(jobs), "every job to be tried")
    wait_for(lambda: jobs_with("hdfs_small_files > 0") >= admitted, "figures from both exporters")
    assert jobs_with("max_over_time(up[5m]) == 1") == admitted


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_answers_with_credentials(pki, by_password, by_certificate, route):
    # Retried, as some routes have no answer until the checkpoint has been read.
    wait_for(lambda: get(by_password.url + route, basic("prometheus", PASSWORD), client(pki)), route, 10)
    wait_for(lambda: get(by_certificate.url + route, context=client(pki, "client")), route, 10)


@pytest.mark.parametrize("route", [*ROUTES, UNKNOWN_ROUTE])
def test_every_route_is_refused_without_the_password(pki, by_password, route):
    for headers in ({}, basic("prometheus", "wrong"), basic("prometheus", ""), basic("nobody", PASSWORD)):
        with pytest.raises(HTTPError) as refusal:
            get(by_password.url + route, headers, client(pki))
        assert refusal.value.code == 401
        assert refusal.value.headers["WWW-Authenticate"].startswith("Basic")
        assert b"hdfs_" not in refusal.value.read()


@pytest.mark.parametrize("route", [*ROUTES, UNKNOWN_ROUTE])
def test_every_route_is_refused_without_a_trusted_certificate(pki, by_certificate, route):
    for certificate in (None, "stranger"):
        # In TLS 1.3 the client has already begun its request, so it may see a reset and not the alert.
        with pytest.raises(OSError, match="ALERT|EOF|reset by peer|Broken pipe"):
            get(by_certificate.url + route, context=client(pki, certificate))


GOOD = {
    "password alone": {"basic_auth_users": USERS},
    "TLS alone": {"tls_server_config": TLS},
    "TLS and password": WITH_PASSWORD,
    "client certificates": WITH_CERTIFICATE,
    "versions": {"tls_server_config": TLS | {"min_version": "TLS13", "max_version": "TLS13"}},
    "headers": WITH_PASSWORD
    | {"http_server_config": {"http2": False, "headers": {"X-Frame-Options": "deny"}}},
}
BAD = {
    "misspelt key": {"basic_auth_user": USERS},
    "password not hashed": {"basic_auth_users": {"prometheus": PASSWORD}},
    "no key": {"tls_server_config": {"cert_file": "server.crt"}},
    "another certificate's key": {"tls_server_config": TLS | {"key_file": "client.key"}},
    "missing file": {"tls_server_config": TLS | {"cert_file": "missing.crt"}},
    "client CA that is never asked for": {"tls_server_config": TLS | {"client_ca_file": "ca.crt"}},
    "unknown version": {"tls_server_config": TLS | {"min_version": "TLS14"}},
    "header that cannot be set": WITH_PASSWORD | {"http_server_config": {"headers": {"Server": "x"}}},
}


@pytest.mark.parametrize("name", GOOD)
def test_promtool_accepts_the_files_that_start_the_exporter(start, pki, name):
    file = write_yaml(pki / f"{name}.yml", GOOD[name])
    run("promtool", "check", "web-config", file)
    assert start(Exporter(FOLDER, "--web.config.file", file)).listening()


@pytest.mark.parametrize("name", BAD)
def test_the_exporter_does_not_start_on_a_file_that_promtool_refuses(pki, tmp_path, name):
    file = write_yaml(pki / f"{name}.yml", BAD[name])
    assert subprocess.run(["promtool", "check", "web-config", file], capture_output=True).returncode == 1
    flags = ["--web.listen-address=127.0.0.1:0", f"--state.dir={tmp_path}", f"--web.config.file={file}"]
    done = subprocess.run(
        [exporter_bin(), "serve", *flags, FOLDER], capture_output=True, text=True, timeout=20
    )
    assert done.returncode == 2
    assert str(file) in done.stderr
    assert PASSWORD not in done.stderr
