"""Who may do what, the API's shapes, and signing in with a real browser."""

import json
import re
from pathlib import Path

import httpx
import jsonschema
from playwright.sync_api import expect

from reports import report
from services import until
from spans import crashed, pairs, spans_of
from support import assert_snapshot

CAPABILITIES = {"view", "ingest", "approve", "execute"}
MARKUP = '<img src=x onerror="document.title=1"> `<b>` <!channel>'


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def test_every_route_is_denied_without_its_capability(full):
    hub = full.serve("--host", "argus.example")
    lacking = {
        name: full.token(f"no {name}", ",".join(CAPABILITIES - {name})) for name in CAPABILITIES
    }
    limited, public = full.token("limited", ",".join(CAPABILITIES), "--cluster", "prod"), set()
    for path, item in hub.get("/api/v1/openapi.json").json()["paths"].items():
        for method in item.keys() - {"parameters"}:
            if not (capability := item[method].get("x-capability")):
                public.add(path)
                continue

            def status(headers, method=method, path=path):
                return httpx.request(
                    method,
                    hub.url + path.replace("{id}", "x"),
                    headers={"host": "argus.example"} | headers,
                ).status_code

            assert status({}) == status(bearer("wrong")) in (303, 401), path
            assert status(bearer(lacking[capability])) == 403, path
            assert (status(bearer(limited)) != 403) == item[method]["x-for-one-cluster"], path
    assert public == {"/healthz", "/signin", "/signout", "/assets/argus.css", "/assets/argus.js"}


def test_other_sites_hosts_and_revoked_tokens_are_refused(full):
    hub, token = full.serve(), full.token("ada", "view")
    for foreign in (
        {"host": "evil.example"},
        {"origin": "http://evil.example"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ):
        refused = hub.post("/v1/traces", json=crashed(), headers=foreign)
        assert (refused.status_code, refused.headers["connection"]) == (403, "close")
    assert httpx.post(f"{hub.url}/v1/traces", json=crashed()).status_code == 200
    assert (
        httpx.post(
            f"{hub.url}/v1/traces", json=crashed(), headers={"x-forwarded-for": "192.0.2.1"}
        ).status_code
        == 401
    )
    signed_in = hub.post("/signin", data={"token": token, "next": "//evil.example"})
    assert re.fullmatch("/s/[0-9a-f]{40}/", signed_in.headers["location"])
    assert token.encode() not in b"".join(
        path.read_bytes() for path in Path(".argus/runs").iterdir()
    )
    assert hub.get("/api/v1/runs", headers=bearer(token)).status_code == 200
    full.json("tokens", "revoke", "ada")
    assert hub.get("/api/v1/runs", headers=bearer(token)).status_code == 401
    assert "--listen" in full.run("serve", "--listen", hub.url.removeprefix("http://")).stderr


def test_a_token_stays_in_its_cluster(full):
    hub, east = full.serve(), bearer(full.token("east", "view,ingest,approve", "--cluster", "east"))
    hub.post("/api/v1/agent/reports", json=report("west"))
    for foreign in (report("west"), report("east") | {"cluster_id": "id-west", "faults": []}):
        assert hub.post("/api/v1/agent/reports", json=foreign, headers=east).status_code == 403
    hub.post("/api/v1/agent/reports", json=report("east"), headers=east)
    [own] = hub.get("/api/v1/incidents", headers=east).json()
    hub.post(
        f"/api/v1/incidents/{own['id']}/decisions",
        json={
            "decision": "approve",
            "plan": own["recommendation"]["plan"]["digest"],
            "reason": "r",
        },
        headers=east,
    ).raise_for_status()
    assert [
        len(hub.post("/api/v1/agent/reports", json=report("east"), headers=who).json()["work"])
        for who in (east, {})
    ] == [0, 1]


def test_the_api_is_as_its_document_says(full):
    hub = full.serve()
    spans_of(run := crashed())[-1]["attributes"] += pairs({"gen_ai.conversation.id": "last"})
    hub.post("/v1/traces", json=run)
    hub.post("/api/v1/agent/reports", json=report())
    full.approve(incident := full.incident())
    document = hub.get("/api/v1/openapi.json").json()
    assert_snapshot(
        "openapi.json", json.dumps(document, separators=(",", ":")).replace(',"/', ',\n"/') + "\n"
    )
    periods = {"before": "2020-01-01..2021-01-01", "after": "2021-01-01..2200-01-01"}
    queries = {"/api/v1/diff": {"a": "last", "b": "last"}, "/api/v1/compare": periods}
    for path, item in document["paths"].items():
        shape = (
            item.get("get", {})
            .get("responses", {})
            .get("200", {})
            .get("content", {})
            .get("application/json")
        )
        if shape:
            url = path.replace("{id}", incident["id"] if "incidents" in path else "last")
            query = queries.get(path)
            jsonschema.validate(
                hub.get(url, params=query).raise_for_status().json(),
                shape["schema"] | {"components": document["components"]},
            )
    assert "at most 1000" in hub.get("/api/v1/runs?limit=1001").json()["error"]
    assert (
        hub.post(
            f"/api/v1/incidents/{incident['id']}/decisions", json={"reason": "x" * 99_999}
        ).status_code
        == 413
    )
    assert 'argus_incidents{stage="apply"} 1' in hub.get("/metrics").text


def test_a_webhook_hears_once_as_plain_text_and_not_while_muted(full, serve):
    Path("argus.yaml").write_text(f"webhook: {(hook := serve(lambda _: {})).url}")
    full.json("trust")
    hub = full.serve()
    for _ in range(3):
        hub.post("/api/v1/agent/reports", json=report(text=MARKUP))
    until(lambda: len(hook.requests) == 2)
    full.json("incidents", "mute", (muted := full.incident()["id"]), "--for", "1h", "--reason", "r")
    full.json("incidents", "close", muted, "--reason", "r")
    hub.post("/api/v1/agent/reports", json=report("west"))
    until(lambda: len(hook.requests) >= 4)
    assert (
        sorted(request.json["event"] for request in hook.requests)
        == ["needs_approval"] * 2 + ["opened"] * 2
    )
    assert "<" not in hook.requests[0].json["text"]


def visit(page, url, heading):
    page.goto(url, wait_until="commit")
    expect(page.locator("h1:visible")).to_contain_text(heading)


def test_another_port_hears_nothing_that_opens_argus(full, browse, serve):
    other = serve(lambda _: (200, {"content-type": "text/html"}, b"<h1>Other</h1>"))
    page = browse(hub := full.serve(), hub.token, "/runs")
    [cookie] = page.context.cookies()
    page.evaluate("url => location.assign(url)", other.url)
    expect(page.locator("h1")).to_have_text("Other")
    for path in ("/runs", "/s/", "/s/0/", "/signin"):
        visit(page, other.url + path, "Other")
    assert page.evaluate("document.cookie + localStorage.length") == "0"
    heard = " ".join(f"{request.path} {request.headers}" for request in other.requests)
    assert hub.token not in heard and cookie["path"] not in heard
    sent = {"cookie": f"{cookie['name']}={cookie['value']}"}
    assert httpx.get(f"{hub.url}/api/v1/runs", headers=sent).status_code == 401
    # A link from there still leads in.
    page.evaluate("url => location.assign(url)", f"{hub.url}/incidents")
    expect(page.locator("h1:visible")).to_have_text("Incidents")


def test_plain_addresses_work_until_the_sign_in_ends(full, browse):
    hub = full.serve()
    hub.post("/api/v1/agent/reports", json=report())
    page = browse(hub, full.token("ada", "view"), "/incidents?stage=all")
    page.reload(wait_until="commit")
    page.get_by_role("link", name="Service").click()
    expect(page).to_have_url(address := f"{hub.url}/incidents/{full.incident()['id']}")
    page.go_back(wait_until="commit")
    expect(page.locator("h1:visible")).to_have_text("Incidents")
    tab = page.context.new_page()
    visit(tab, f"{address}#history", "Service")
    expect(tab).to_have_url(f"{address}#history")
    full.json("incidents", "close", full.incident()["id"], "--reason", "known")
    expect(tab.locator("h1")).to_contain_text("closed", timeout=20_000)
    visit(page, f"{hub.url}/s/0123/runs", "Runs")
    visit(page, f"{hub.url}/signin?next=/../../runs", "Sign in")
    page.goto(f"{hub.url}/metrics", wait_until="commit")
    expect(page.locator("body")).to_contain_text("argus_runs")

    full.json("tokens", "revoke", "ada")
    visit(page, address, "Sign in")
    page.get_by_label("Token").fill(full.token("grace", "view"))
    page.get_by_role("button", name="Sign in").click()
    expect(page).to_have_url(address)
    visit(page, f"{hub.url}/signin#{hub.token}", "Overview")
    assert [cookie["value"] for cookie in page.context.cookies()] == [hub.token]
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    visit(page, address, "Sign in")
    assert not page.context.cookies()


def test_signing_in_has_no_dead_end(full, browse):
    hub, other = full.serve(), full.serve()
    page = browse(hub, full.token("ada", "view"), "/")
    elsewhere = page.context.new_page()
    visit(elsewhere, f"{other.url}/signin", "Sign in")
    elsewhere.get_by_label("Token").fill(full.token("sender", "ingest"))
    elsewhere.get_by_role("button", name="Sign in").click()
    expect(elsewhere.get_by_role("alert")).to_contain_text("cannot see any page")
    visit(elsewhere, f"{other.url}/signin#{other.token}", "Overview")
    visit(page, f"{hub.url}/incidents", "Incidents")
    full.json("tokens", "revoke", "ada")
    expect(page.get_by_text("You are signed out")).to_be_visible(timeout=20_000)
    expect(page.locator("#offline")).to_be_hidden()


def test_the_pages_work_without_scripts(full):
    hub = full.serve()
    with httpx.Client(base_url=hub.url, follow_redirects=True) as browser:
        page = browser.post("/signin", data={"token": hub.token, "next": "/runs"})
        for link in re.findall(' href="(/[^"]*)"', page.text):
            assert not browser.get(link).raise_for_status().history, link


def test_a_rejection_is_of_the_plan_that_was_read(full, browse):
    hub = full.serve()
    hub.post("/api/v1/agent/reports", json=report())
    read = full.incident()
    stale, path = read["recommendation"]["plan"]["digest"], f"/incidents/{read['id']}"
    page = browse(hub, hub.token, path)
    page.get_by_placeholder("For the audit log").fill("Those are other pods.")
    hub.post("/api/v1/agent/reports", json=report(text="Another plan."))
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("main")).to_contain_text("not the incident's current plan")
    decision = {"decision": "reject", "reason": "No."}
    assert "`plan`" in hub.post(f"/api/v1{path}/decisions", json=decision).json()["error"]
    assert hub.post(f"/api/v1{path}/decisions", json=decision | {"plan": stale}).status_code == 409
    reject = ["incidents", "reject", read["id"], "--reason", "No."]
    assert "--plan" in full.run(*reject).stderr
    assert "current plan" in full.run(*reject, "--plan", stale).stderr
    assert not full.json("audit", "export")

    current = full.incident()["recommendation"]["plan"]["digest"]
    remote = ["--store", hub.url, "--plan", current]
    assert full.json(*reject, *remote, ARGUS_TOKEN=hub.token)[0]["stage"] == "recommendation"
    hub.post("/api/v1/agent/reports", json=report(text="A third plan."))
    visit(page, hub.url + path, "Service")
    page.get_by_placeholder("For the audit log").fill("Not this one either.")
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#history")).to_contain_text("Not this one either.")
    assert full.json("audit", "export")[0]["entry"]["plan"] == current


def test_a_plan_cannot_borrow_anothers_digest_and_a_trace_token_is_no_agent(full):
    hub, forged = full.serve(), report()
    forged["faults"][0]["recommendation"]["plan"]["changes"][0]["new"] = "other"
    assert hub.post("/api/v1/agent/reports", json=forged).status_code == 400
    for_traces = bearer(full.token("app", "ingest"))
    assert hub.post("/api/v1/agent/reports", json=report(), headers=for_traces).status_code == 403


def test_a_closed_incident_does_not_swallow_another_fault(full):
    hub, other = full.serve(), report()
    hub.post("/api/v1/agent/reports", json=report())
    full.json("incidents", "close", full.incident()["id"], "--reason", "known")
    hub.post("/api/v1/agent/reports", json=report())
    assert not full.json("incidents", "list")
    other["faults"][0]["forensics"]["root_cause"]["field"] = "spec.ports"
    hub.post("/api/v1/agent/reports", json=report() | {"faults": other["faults"]})
    assert len(full.json("incidents", "list")) == 1
