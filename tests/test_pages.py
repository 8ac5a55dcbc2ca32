"""Each screen, in a real browser."""

import json
import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from playwright.sync_api import expect

import argus
import traffic
from reports import report
from spans import chat, trace
from support import ROOT, State, ToolModel, chain, cli, cli_json, traced

MARKUP = (
    '<img src=x onerror="document.title=1"> `<b>` ![a](http://127.0.0.1:9/a.png) '
    '[b](javascript:c) href="/d"'
)


def scanned(*turns, name="log.json", **more):
    Path(name).write_text(json.dumps(chat(*turns) | more))
    [run] = cli_json("scan", name)
    return run["id"]


def run_the_example():
    cli("run", shutil.copy(ROOT / "examples/support_agent.py", "agent.py"))


def go(page, url):
    page.goto(url, wait_until="commit")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    page.wait_for_load_state()


@pytest.fixture
def show(full, browse):
    """Opens a path of a server on the project's store."""

    def show(path):
        show.hub = hub = full.serve()
        page = browse(hub, hub.token, "/")
        go(page, hub.url + path)
        return page

    return show


def test_from_a_faulty_run_to_its_root_cause_and_source(show):
    run_the_example()
    page = show("/runs")
    page.get_by_label("Search").fill("look_up")
    page.keyboard.press("Enter")
    page.locator("tbody a").first.click()
    expect(page.locator(".verdict h2")).to_have_text("Root cause: look_up_order")
    expect(page.locator(".verdict .removed")).to_contain_text("def look_up_order")
    expect(page.locator(".node.cause text")).to_have_text("look_up_order")
    page.locator(".chain a").last.click()
    expect(page.locator(".step[open]")).to_have_count(2)


def test_a_server_that_others_reach_shows_no_source(full):
    run_the_example()
    [run] = full.json("runs", "--failed", "--limit", 1)
    assert "def look_up_order" in full.serve().get(f"/runs/{run['id']}").text
    shared = full.serve("--host", "argus.example").get(f"/runs/{run['id']}").text
    assert "Root cause" in shared and "def look_up_order" not in shared


def test_a_run_reads_as_a_conversation(show):
    run = scanned(
        "Book **two** seats.",
        ("write", {"text": "first line\nsecond line"}, "long " * 2000 + "the end"),
        *[("poll", {"job": 1}, "pending")] * 6,
        ("say", "- They are **booked**."),
    )
    page = show(f"/runs/{run}")
    expect(page.locator(".message.user")).to_contain_text("Book **two** seats.")
    expect(page.locator(".message li strong")).to_have_text("booked")
    tool = page.locator("#conversation .tool").first
    expect(tool.locator("pre").first).to_contain_text("second line")
    assert page.locator("#conversation .tool:visible").count() < 5
    for folded in page.locator(".repeats > summary").all():
        folded.click()
    expect(page.locator("#conversation .tool:visible")).to_have_count(7)

    page.get_by_label("Did it do its job?").fill("Not\nbooked.")
    page.get_by_role("button", name="Fail").click()
    expect(page.locator("h1")).to_contain_text("labelled fail")
    assert cli_json("runs")[0]["outcome_note"] == "Not\nbooked."
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the command").click()
    assert page.evaluate("navigator.clipboard.readText()") == f"argus keep {run}"
    tool.get_by_role("link", name="Read all of it").click()
    expect(page.locator("body")).to_contain_text("long the end")


def test_instructions_come_first_as_the_model_saw_them(show):
    model = ToolModel(messages=iter(["Hello."]))
    argus.watch(create_agent(model, [], system_prompt="Be brief.")).invoke({"messages": ["Hi."]})
    argus.flush()
    page = show("/runs/last")
    expect(page.locator(".message")).to_contain_text(["Be brief.", "Hi.", "Hello."])
    expect(page.locator(".divider")).to_have_count(0)


def test_a_long_run_opens_at_its_fault_and_exports(show):
    fine = [("look_up", {"order": n}, f"Order {n} is on its way.") for n in range(150)]
    failed = ("refund", {"order": 7}, "Error: the card was declined")
    run = scanned("Refund it.", *fine, failed, ("say", "I have refunded your order."))
    page = show(f"/runs/{run}")
    page.get_by_role("link", name="Go to the message").click()
    expect(page.locator("#conversation .blamed:target")).to_be_in_viewport()
    go(page, f"{show.hub.url}/runs/{run}?page=99&messages=x")
    assert page.locator(".step").count() > 1

    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    download.value.save_as("run.html")
    page.goto(Path("run.html").absolute().as_uri())
    page.get_by_role("link", name="Go to step").click()
    expect(page.locator(".step > div:target")).to_be_visible()


def test_a_step_shows_every_call_and_only_what_it_added(show):
    @tool
    def fetch(number: int) -> str:
        """Fetch a page."""
        if number == 29:
            raise ValueError("no such page")
        return f"Page {number}."

    def gather(state):
        fetch.batch([{"number": n} for n in range(30)], return_exceptions=True)
        return {"numbers": [*state["numbers"], 333]}

    run = traced(chain(gather), {"numbers": [111, 222]}).id
    argus.flush()
    step = show(f"/runs/{run}").locator("#step-0")
    expect(step.locator(".tool")).to_have_count(30)
    expect(step).to_contain_text("ValueError: no such page")
    expect(step.locator(".added")).to_have_text("[ 333 ]")


def test_search_threads_and_states(show):
    def tags(n):
        return {"gen_ai.conversation.id": f"customer-{n // 2}", "tenant": f"harbour{n}"}

    cli("scan", traffic.write([traffic.trace(n, tags=tags(n)) for n in range(30)]))
    graph = chain(("ask", lambda state: {"answer": "Yes."})).compile(interrupt_before=["ask"])
    argus.watch(graph).invoke({"question": "Well?"})
    argus.flush()
    page = show("/runs")
    expect(page.locator("tbody tr").first.locator(".badge")).to_have_text("interrupted")
    for query, count in {
        "search=customer-1": 2,
        "search=harbour7": 1,
        "graph=desk&page=99": 30,
        "since=1h": 1,
        "where=tenant%3Dharbour7&rule=": 1,
        "thread_id=customer-1": 2,
    }.items():
        go(page, f"{show.hub.url}/runs?{query}")
        expect(page.locator("tbody tr")).to_have_count(count)
    page.locator("tbody a").first.click()
    page.get_by_role("link", name="The turn before").click()
    expect(page.locator(".message.user")).to_contain_text("T-2")
    page.get_by_role("link", name="customer-1").click()
    expect(page.locator(".message.user")).to_contain_text(["T-2", "T-3"])
    go(page, f"{show.hub.url}/runs?since=soon")
    expect(page.get_by_role("alert")).to_contain_text("since must be an age")


def test_the_picker_offers_the_graphs_other_runs_and_sides_swap(show):
    def refund(amount, name):
        return scanned("Refund it.", ("refund", {"amount": amount}, "Done."), name=name)

    Path("other").mkdir()
    wrong, _ = refund(4900, "log.json"), refund(49, "other/log.json")
    traced(chain(lambda state: {"answer": "Yes."}))
    argus.flush()
    page = show(f"/runs/{wrong}")
    page.get_by_role("link", name="Compare with").click()
    page.locator("tbody a").click()
    expect(page.locator(".removed").first).to_contain_text("4900")
    page.get_by_role("link", name="Swap the sides").click()
    expect(page.locator(".added").first).to_contain_text("4900")


@pytest.mark.parametrize("fixed", ["before the call", "after the call"])
def test_runs_part_at_the_node_that_calls_a_subgraph(fixed):
    def run(ending):
        inner = chain(("echo", lambda state: {"answer": state["question"]})).compile()

        def outer(state):
            asked = "The same line.\n" * 20 + (ending if fixed == "before the call" else "")
            return {"answer": inner.invoke({"question": asked})["answer"] + ending}

        graph = StateGraph(State).add_sequence(
            [outer, ("later", lambda it: {"data": it["answer"]})]
        )
        return traced(graph.add_edge(START, "outer")).id

    ids = run("Old."), run("New.")
    argus.flush()
    said = cli("diff", *ids).stdout
    assert said.startswith("The runs part at step 0, `outer`") and "Old." in said and "New." in said


def test_the_overview_leads_to_what_it_counts(full, show):
    page = show("/")
    expect(page.locator("main")).to_contain_text("Get the first run in")
    old = [traffic.trace(n, "1") for n in range(60)]
    new = [
        traffic.trace(n, "2", model="gpt-4.1", error="KeyError: 'pier'" if n % 2 else None)
        for n in range(100, 160)
    ]
    cli("scan", traffic.write(old + new))
    full.incident(occurrences=30)
    show.hub.post("/api/v1/agent/reports", json=report())
    go(page, show.hub.url)
    rows = page.locator("#to-fix .rows > li")
    expect(rows.first).to_contain_text("needs approval")
    failure = rows.filter(has=page.locator(".trend"))
    expect(failure).to_contain_text("30 runs · since the release 2")
    expect(page.locator("#release")).to_contain_text("gpt-4.1")
    expect(page.locator(".chart")).to_contain_text(["25% failure rate", "cost", "time"])
    expect(page.locator(".chart").first.locator("line")).to_have_count(2)
    for link in ("#blamed a", "#over-time a:text('30 failed')"):
        page.locator(link).click()
        expect(page.locator("tbody tr")).to_have_count(30)
        go(page, show.hub.url)

    failure.locator("a.strong").click()
    page.get_by_role("link", name="List all its runs").click()
    expect(page.locator("tbody tr")).to_have_count(30)
    page.locator("tbody a").first.click()
    expect(page.locator(".timeline")).to_contain_text("$0.00")
    expect(page.locator(".verdict")).to_contain_text("one of 30 runs of the incident")
    page.get_by_role("link", name="Releases").click()
    expect(page.locator(".columns tr", has_text="Failed")).to_have_text(re.compile("Failed0%50%"))
    page.get_by_role("link", name="Example 1").first.click()
    expect(page.locator("main")).to_contain_text("release 2")


def test_an_approval_is_sent_twice_withdrawn_and_its_incident_muted_and_closed(full, show):
    page = show("/")
    show.hub.post("/api/v1/agent/reports", json=report("Prod"))
    incident = full.incident()
    path = f"/incidents/{incident['id']}"
    go(page, show.hub.url + path)
    reason = "A line.\n" * 250
    page.get_by_placeholder("For the audit log").fill(reason)
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.locator("#stage-4")).to_contain_text("Approved by")
    plan = incident["recommendation"]["plan"]["digest"]
    again = show.hub.post(path, data={"decision": "approve", "plan": plan, "reason": "r"})
    assert again.status_code == 303

    def decide(field, *buttons):
        page.get_by_label(field).fill("Because.")
        for name in buttons:
            page.get_by_text(name, exact=True).click()

    decide("Reason to withdraw", "Withdraw and reject")
    expect(page.locator("h1")).to_contain_text("guidance")
    decide("Reason for another decision", "Mute for a day")
    expect(page.locator("h1")).to_contain_text("muted")
    for query, count in {"muted=false": 0, "muted=true&cluster=prod&namespace=SHOP": 1}.items():
        go(page, f"{show.hub.url}/incidents?{query}")
        expect(page.locator(".rows > li", has_text="muted")).to_have_count(count)
    go(page, show.hub.url + path)
    decide("Reason for another decision", "Unmute")
    expect(page.locator("h1")).not_to_contain_text("muted")
    decide("Reason for another decision", "Close it", "Yes, close it")
    expect(page.locator("h1")).to_contain_text("closed")
    decide("Reason for another decision", "Reopen")
    expect(page.locator("#history")).to_contain_text("Reopened")
    entries = [record["entry"] for record in full.json("audit", "export")]
    actions = ["approve", "reject", "mute", "unmute", "close", "reopen"]
    assert [entry["action"] for entry in entries] == actions
    assert entries[0]["reason"].strip() == reason.strip()


def test_a_plan_that_changes_under_a_reason_says_so(full, show):
    page = show("/")
    show.hub.post("/api/v1/agent/reports", json=report())
    go(page, f"{show.hub.url}/incidents/{full.incident()['id']}")
    page.get_by_placeholder("For the audit log").fill("It looks right.")
    show.hub.post("/api/v1/agent/reports", json=report(text="Another plan."))
    expect(page.get_by_text("This plan no longer waits")).to_be_visible(timeout=20_000)
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("Your reason was: It looks right.")
    expect(page.locator("#stage-4")).to_contain_text("Another plan.")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_screen_is_accessible_fits_a_phone_and_keeps_text_as_text(full, show, scheme):
    page = show("/")
    hub, fetched = show.hub, []
    tags = {MARKUP: MARKUP, "gen_ai.conversation.id": MARKUP, "user.id": MARKUP}
    runs = [
        traffic.trace(
            n,
            f"{MARKUP}{n // 40}",
            agent=MARKUP,
            prompt=f"{MARKUP}\n{n // 40}",
            model=MARKUP,
            tags=tags,
            error=MARKUP if n > 50 else None,
        )
        for n in range(80)
    ]
    cli("scan", traffic.write(runs))
    for answer in ("Fine.", MARKUP):
        calls = [(MARKUP, {MARKUP: MARKUP}, f"Error: {MARKUP}")]
        hub.post("/v1/traces", json=trace(calls, answer, resource={MARKUP: MARKUP}))
    hub.post("/api/v1/agent/reports", json=report(MARKUP, MARKUP, MARKUP))
    a, b = (run["id"] for run in full.json("runs", "--limit", 2))
    full.json("label", a, "fail", "--note", MARKUP)
    full.incident(occurrences=29)
    Path("run.html").write_text(cli("show", a, "--html").stdout)
    incidents = [f"/incidents/{incident['id']}" for incident in full.json("incidents", "list")]
    paths = ["/", "/runs", f"/runs?search={MARKUP}", f"/runs/{a}", f"/runs/{80:032x}"]
    paths += [
        f"/compare?a={a}&b={b}",
        f"/thread?id={MARKUP}",
        "/releases",
        "/incidents",
        *incidents,
    ]
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme=scheme)
    page.on("request", lambda request: fetched.append(request.url))
    export = Path("run.html").absolute().as_uri()
    for url in [*(hub.url + path for path in [*paths, f"/runs/{MARKUP[:20]}"]), export]:
        page.goto(url, wait_until="commit")
        expect(page.locator("main")).to_contain_text("<img")
        page.wait_for_load_state()
        assert page.locator("img, a[href^=javascript]").count() == 0, url
        assert "/s/" not in page.locator("main").inner_text(), url
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, url
        found = Axe().run(page)
        assert found.violations_count == 0, url + found.generate_report()
    assert all(url.startswith(hub.url) or url == export for url in fetched)
