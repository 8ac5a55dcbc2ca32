"""The server behind nginx, which ends TLS and is set up as docs/server.md says."""

import json
import socket
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from services import free_port, output, program, until
from spans import crashed
from support import python, script

pytestmark = pytest.mark.slow

NAME = "argus.example"
# The two things that the docs ask of a proxy. `$host` would not do: it has no port.
KEEP_THE_HOST = "proxy_set_header Host $http_host;"
ALLOW_UPLOADS = "client_max_body_size 20m;"


@pytest.fixture(autouse=True)
def certificates(project):
    new = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec"]
    new += ["-pkeyopt", "ec_paramgen_curve:P-256"]
    output(*new, "-keyout", "ca.key", "-out", "ca.crt", "-subj", "/CN=Test CA")
    output(
        *new,
        *["-keyout", "proxy.key", "-out", "proxy.crt", "-subj", f"/CN={NAME}"],
        *["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"],
        *["-addext", f"subjectAltName=DNS:{NAME},IP:127.0.0.1"],
    )


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def proxy(full, project):
    """Starts a server with nginx before it, and returns nginx's port."""
    nginx = program("nginx")
    processes = []

    def start(host_setting=KEEP_THE_HOST):
        hub = full.serve("--host", NAME)
        port = free_port()
        kinds = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"]
        Path("nginx.conf").write_text(f"""
            daemon off;
            master_process off;
            # Only root heeds this, whose default is a group that Debian does not have.
            user root;
            pid nginx.pid;
            lock_file nginx.lock;
            events {{}}
            http {{
                access_log off;
                {" ".join(f"{kind}_temp_path nginx-{kind};" for kind in kinds)}
                server {{
                    listen 127.0.0.1:{port} ssl;
                    ssl_certificate proxy.crt;
                    ssl_certificate_key proxy.key;
                    {ALLOW_UPLOADS}
                    location / {{
                        proxy_pass {hub.url};
                        {host_setting}
                    }}
                }}
            }}
        """)
        command = [nginx, "-p", project, "-c", project / "nginx.conf", "-e", "stderr"]
        processes.append(subprocess.Popen(command))
        until(lambda: processes[-1].poll() is not None or listens(port))
        assert processes[-1].poll() is None
        return port

    yield start
    for process in processes:
        process.kill()
        process.wait()


def client_of(port, **headers):
    """Connects to loopback, and asks for the public name."""
    return httpx.Client(
        base_url=f"https://127.0.0.1:{port}",
        verify=ssl.create_default_context(cafile="ca.crt"),
        headers={"host": f"{NAME}:{port}", **headers},
        timeout=60,
    )


def watch_a_graph(url):
    return python(script(f"argus.watch(chain(typo), store={url!r}).invoke({{}})"))


def test_a_client_that_trusts_the_authority_sends_and_reads_runs(full, proxy, monkeypatch):
    url = f"https://127.0.0.1:{proxy()}"
    monkeypatch.setenv("ARGUS_TOKEN", full.token("ada", "view,ingest"))
    monkeypatch.setenv("SSL_CERT_FILE", "ca.crt")
    done = watch_a_graph(url)
    assert done.returncode == 0, done.stderr
    [run] = full.json("runs", "--store", url)
    assert "anser" in full.run("show", run["id"], "--store", url).stdout


def test_a_client_that_does_not_trust_it_is_told_why(full, proxy, monkeypatch):
    url = f"https://127.0.0.1:{proxy()}"
    monkeypatch.setenv("ARGUS_TOKEN", full.token("ada", "view,ingest"))
    read = full.run("runs", "--store", url)
    sent = watch_a_graph(url)
    assert read.returncode == 2 and "SSL_CERT_FILE" in read.stderr
    assert sent.returncode == 0 and "certificate" in sent.stderr
    assert full.json("runs") == []


def test_traces_need_a_token_and_may_be_large(full, proxy):
    port = proxy()
    with client_of(port) as stranger:
        assert stranger.post("/v1/traces", json=crashed()).status_code == 401
    with client_of(port, authorization=f"Bearer {full.token('ada', 'view,ingest')}") as client:
        body = json.dumps(crashed()).ljust(19_000_000)
        headers = {"content-type": "application/json"}
        client.post("/v1/traces", content=body, headers=headers).raise_for_status()
        until(lambda: client.get("/api/v1/runs").raise_for_status().json())


def test_other_hosts_and_origins_are_refused(full, proxy):
    port = proxy()
    form = {"token": full.token("ada", "view")}
    with client_of(port) as client:
        refused = client.get("/signin", headers={"host": f"other.example:{port}"})
        assert refused.status_code == 403 and "--host" in refused.text
        for origin, status in [
            (f"https://{NAME}:{port}", 303),
            (f"https://{NAME}", 403),
            (f"https://other.example:{port}", 403),
        ]:
            reply = client.post("/signin", data=form, headers={"origin": origin})
            assert reply.status_code == status, origin


@pytest.mark.parametrize("setting", ["", "proxy_set_header Host $host;"], ids=["lost", "no port"])
def test_a_proxy_that_changes_the_host_lets_nobody_in(full, proxy, setting):
    port = proxy(setting)
    with client_of(port) as client:
        assert client.post("/v1/traces", json=crashed()).status_code == 401
        form = {"token": full.token("ada", "view")}
        reply = client.post("/signin", data=form, headers={"origin": f"https://{NAME}:{port}"})
        assert reply.status_code == 403


def test_a_browser_signs_in_labels_a_run_and_signs_out(full, proxy):
    url = f"https://{NAME}:{proxy()}"
    Path("spans.json").write_text(json.dumps(crashed()))
    [run] = full.json("scan", "spans.json")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"),
            args=["--no-proxy-server", f"--host-resolver-rules=MAP {NAME} 127.0.0.1"],
        )
        # Chromium does not read SSL_CERT_FILE.
        page = browser.new_context(ignore_https_errors=True).new_page()
        page.goto(f"{url}/runs/{run['id']}")
        page.get_by_label("Token").fill(full.token("ada", "view,ingest"))
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{url}/runs/{run['id']}")
        [cookie] = page.context.cookies()
        assert cookie["secure"] and cookie["httpOnly"] and cookie["sameSite"] == "Lax"
        assert cookie["domain"] == NAME and cookie["path"].startswith("/s/")

        page.get_by_label("Did it do its job?").fill("No depot.")
        page.get_by_role("button", name="Fail").click()
        expect(page.locator("h1")).to_contain_text("labelled fail", timeout=30_000)
        assert full.json("runs")[0]["outcome_note"] == "No depot."

        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Token").wait_for()
        assert page.context.cookies() == []
