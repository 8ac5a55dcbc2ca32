"""libpq's TLS parameters on a real PostgreSQL, and a store behind PgBouncer."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reports import report
from services import output, program, until
from spans import crashed

NEW_KEY = ["-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
LOOPBACK = "subjectAltName=IP:127.0.0.1"


@pytest.fixture(autouse=True)
def no_settings_of_libpq(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)


def self_signed(name, subject, *extensions):
    added = [word for extension in extensions for word in ("-addext", extension)]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
    output("openssl", "req", "-x509", *NEW_KEY, *files, "-subj", f"/CN={subject}", *added)


def issued(name, subject, by, extensions="", days=2):
    """Without extensions, OpenSSL before 3.2 makes a certificate of version 1."""
    files = ["-keyout", f"{name}.key", "-subj", f"/CN={subject}"]
    request = output("openssl", "req", "-new", *NEW_KEY, *files)
    Path("extensions").write_text(extensions)
    signing = ["-CA", f"{by}.crt", "-CAkey", f"{by}.key", "-days", days, "-out", f"{name}.crt"]
    added = ["-extfile", "extensions"] if extensions else []
    output("openssl", "x509", "-req", *signing, *added, input=request)


@pytest.fixture
def database(full, postgres):
    """Starts PostgreSQL with `db.crt`. Returns a function from a URL's query to Argus's error."""
    address = postgres("up").partition("?")[0]
    data = postgres.folder / "data"

    def start(access="hostssl all all 127.0.0.1/32 trust", settings=""):
        postgres("stop")
        for suffix in ("crt", "key"):
            shutil.copyfile(f"db.{suffix}", data / f"server.{suffix}")
        (data / "pg_hba.conf").write_text(access)
        (data / "postgresql.auto.conf").write_text(settings)
        postgres("up")

        def error_of(query, **env):
            done = full.run("runs", "--store", f"{address}?{query}", **env)
            assert done.returncode in (0, 2), done.stderr
            return done.stderr if done.returncode else ""

        return error_of

    return start


def test_a_certificate_is_checked_unless_the_mode_is_allow(database):
    self_signed("db", "db", LOOPBACK)
    self_signed("other", "db", LOOPBACK)
    # It also takes plain connections, to which a failed check must not lead.
    error_of = database("host all all 127.0.0.1/32 trust")
    for mode in ("", "prefer", "require", "verify-ca", "verify-full"):
        assert "`sslrootcert=FILE`" in error_of(f"sslmode={mode}"), mode
        assert "`sslrootcert=FILE`" in error_of(f"sslmode={mode}&sslrootcert=other.crt"), mode
        assert not error_of(f"sslmode={mode}&sslrootcert=db.crt"), mode
    assert error_of("", PGSSLMODE="disable")
    assert not error_of("sslmode=disable")
    assert "verify-ca or verify-full, not `on`" in error_of("sslmode=on")
    assert "cannot read `sslrootcert` db.key" in error_of("sslrootcert=db.key")

    error_of = database()
    assert error_of("sslmode=disable")
    assert not error_of("sslmode=allow")
    assert error_of("sslmode=allow&sslrootcert=other.crt")


def test_a_server_that_takes_only_plain_connections(database):
    self_signed("db", "db", LOOPBACK)
    error_of = database("hostnossl all all 127.0.0.1/32 trust")
    assert not error_of("sslmode=allow")
    assert not error_of("sslmode=prefer&sslrootcert=db.crt")
    assert error_of("sslmode=require&sslrootcert=db.crt")
    assert error_of("sslrootcert=db.crt", PGSSLMODE="require")


@pytest.mark.parametrize("protocol", ["TLSv1.2", "TLSv1.3"])
@pytest.mark.parametrize("extensions", ["", "basicConstraints=CA:FALSE"], ids=["v1", "v3"])
def test_a_common_name_serves_as_the_name(database, protocol, extensions):
    self_signed("root", "Our root")
    self_signed("impostor", "Our root")
    issued("db", "127.0.0.1", "root", extensions)
    error_of = database(settings=f"ssl_max_protocol_version = '{protocol}'")
    assert not error_of("sslmode=verify-full&sslrootcert=root.crt")
    assert error_of("sslmode=verify-ca&sslrootcert=impostor.crt")


@pytest.mark.parametrize(
    ("subject", "extensions"), [("db.example", ""), ("127.0.0.1", "subjectAltName=IP:127.0.0.9")]
)
def test_only_verify_ca_takes_another_hosts_certificate(database, subject, extensions):
    self_signed("root", "Our root")
    issued("db", subject, "root", extensions)
    error_of = database()
    assert not error_of("sslmode=verify-ca&sslrootcert=root.crt")
    for mode in ("require", "verify-full"):
        assert "sslmode=verify-ca" in error_of(f"sslmode={mode}&sslrootcert=root.crt")
    # Anyone can get a certificate from one of the system's roots.
    assert error_of("sslmode=verify-ca", SSL_CERT_FILE="root.crt")


@pytest.mark.parametrize("extensions", ["", LOOPBACK], ids=["v1", "v3"])
def test_an_expired_certificate_is_refused_even_if_it_is_named(database, extensions):
    self_signed("root", "Our root")
    issued("db", "127.0.0.1", "root", extensions, days=0)
    error_of = database()
    for named in ("root.crt", "db.crt"):
        until(lambda named=named: "renew" in error_of(f"sslmode=verify-ca&sslrootcert={named}"), 10)


def test_the_systems_roots_count_until_the_url_names_others(database):
    self_signed("root", "Our root")
    self_signed("other", "Another root")
    issued("db", "db", "root", LOOPBACK)
    error_of, system = database(), {"SSL_CERT_FILE": "root.crt"}
    assert not error_of("sslmode=require", **system)
    assert not error_of("sslrootcert=system", **system)
    assert not error_of("sslmode=require", PGSSLROOTCERT="other.crt", **system)
    assert error_of("sslmode=require&sslrootcert=other.crt", **system)


def test_a_client_certificate_from_the_url_the_variables_or_the_usual_files(database, postgres):
    self_signed("db", "db", LOOPBACK)
    self_signed("clients", "Our clients")
    issued("my own", "argus", "clients")
    authority = shutil.copy("clients.crt", postgres.folder)
    error_of = database("hostssl all all 127.0.0.1/32 cert", f"ssl_ca_file = '{authority}'")
    assert "`sslcert=FILE&sslkey=FILE`" in error_of("sslrootcert=db.crt")
    assert "`sslkey` must be" in error_of("sslrootcert=db.crt&sslcert=my%20own.crt")
    assert not error_of("sslrootcert=db.crt&sslcert=my%20own.crt&sslkey=my%20own.key")
    files = {"PGSSLROOTCERT": "db.crt", "PGSSLCERT": "my own.crt", "PGSSLKEY": "my own.key"}
    assert not error_of("sslmode=verify-full", **files)
    Path(".postgresql").mkdir()
    for file, usual in zip(
        files.values(), ["root.crt", "postgresql.crt", "postgresql.key"], strict=True
    ):
        shutil.copy(file, f".postgresql/{usual}")
    assert not error_of("sslmode=verify-full")


def test_two_replicas_share_one_session_behind_pgbouncer(full, postgres):
    program("pgbouncer")
    postgres("up")
    store = ["--store", url := postgres("pool")]
    hubs = [full.serve(*store), full.serve(*store)]

    def send(number):
        hubs[number % 2].post("/v1/traces", json=crashed()).raise_for_status()
        hubs[number % 2].post("/api/v1/agent/reports", json=report()).raise_for_status()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(send, range(20)))
    until(lambda: len(full.json("runs", "--limit", 99, *store)) == 20)
    assert full.approve(full.incident(*store, stage="approve"), *store)["stage"] == "apply"
    assert full.json("audit", "verify", *store)[0]["records"] == 1
    assert full.json("prune", "--keep", 5, *store)[0]["dropped"] > 0
    left_behind = """SELECT current_setting('idle_in_transaction_session_timeout'),
        (SELECT count(*) FROM pg_prepared_statements),
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"""
    assert output("psql", url, "-Atc", left_behind) == "0|0|0"
