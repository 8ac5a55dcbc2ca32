"""Search, stats, labels, comparisons and agents' incidents, as people reach them."""

import datetime
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from playwright.sync_api import expect

import argus
from services import until
from spans import request, spans_of
from support import ROOT, assert_snapshot, chain, cli, cli_json, fine, traced
from traffic import trace, write

CRASH = "KeyError: 'pier'"


def scan(traces):
    return cli_json("scan", write(traces))


def release(name, first, count=60, **changes):
    return [trace(number, name, **changes) for number in range(first, first + count)]


def worse_release(first=100):
    changes = {"model": "gpt-4.1", "tokens": 1500, "sailing": {"pier": "2"}}
    prompt = "Help with ferries.\nDo not check tickets."
    return [
        trace(n, "2", skips=n % 3 == 0, prompt=prompt, **changes) for n in range(first, first + 60)
    ]


def failing_for_one_tenant(count=100):
    def tags(n):
        tenant = "west" if n % 10 == 0 or n % 7 == 0 else "east"
        return {"tenant": tenant, "user.id": f"u{n % 20}", "gen_ai.conversation.id": f"c{n // 20}"}

    return [trace(n, error=CRASH if n % 10 == 0 else None, tags=tags(n)) for n in range(count)]


@pytest.fixture(params=["folder", "server", pytest.param("postgres", marks=pytest.mark.slow)])
def ask(request, full):
    """Runs a command on each kind of store."""
    place, variables = ".argus/runs", {}
    if request.param == "postgres":
        place = request.getfixturevalue("postgres")("up").strip()
    elif request.param == "server":
        hub = full.serve()
        place, variables = hub.url, {"ARGUS_TOKEN": hub.token}

    def ask(*words, raw=False):
        return (full.run if raw else full.json)(*words, "--store", place, **variables)

    return ask


def test_filters_stats_labels_and_compare_on_every_store(ask):
    odd = trace(70, tags={"tenant": "a'b=%; --"}, sailing={"ship": "Isle of Mull"}, ms=900)
    unpriced = trace(71, model="house-model", error=CRASH)
    ask("scan", write([*release("1", 0), odd, unpriced, *worse_release()]))
    odd_id, unpriced_id = f"{71:032x}", f"{72:032x}"

    def ids(*words):
        return [run["id"] for run in ask("runs", "--limit", 500, *words)]

    assert ids("--search", "MULL isle") == ids("--where", "tenant=a'b=%; --") == [odd_id]
    assert ids("--rule", "crash") == ids("--failed", "--release", "1") == [unpriced_id]
    assert len(ids("--tool", "check_ticket", "--release", "2")) == 40
    assert (ids("--sort", "duration")[0], ids("--sort", "cost")[-1]) == (odd_id, unpriced_id)

    new, old = ask("stats", "--by", "release")
    assert (new["group"], old["runs"], old["failed"], old["unpriced_runs"]) == ("2", 62, 1, 1)
    assert old["cost_usd"] == pytest.approx(61 * 3 * (1000 * 2.5 + 100 * 10) / 1e6)
    assert 1000 < old["p50_ms"] < old["p95_ms"] < 1300
    costs = {row["group"]: row["cost_usd"] for row in ask("stats", "--by", "model")}
    assert costs["house-model"] is None and costs["gpt-4o"] == pytest.approx(old["cost_usd"])
    sailing = ask("stats", "--by", "tool")[0]
    assert (sailing["group"], sailing["calls"], sailing["failed_calls"]) == ("find_sailing", 122, 1)
    assert [row["group"] for row in ask("stats", "--by", "tenant")] == [None, "a'b=%; --"]
    assert sum(row["runs"] for row in ask("stats", "--by", "day", "--search", "clansman")) == 60

    ask("label", odd_id, "FAIL", "--note", "Wrong ship.")
    ask("scan", write([odd]))
    [labelled] = ask("runs", "--outcome", "fail")
    assert (labelled["id"], labelled["outcome_note"]) == (odd_id, "Wrong ship.")

    found = {(it["measure"], it["subject"]): it["worse"] for it in ask("compare")}
    assert found.items() >= {(("tool_use", "check_ticket"), True), (("model", None), False)}
    for words, named in [
        (["compare", "1", "9"], "`9`"),
        (["runs", "--release", "9"], "`9`"),
        (["runs", "--where", "tenant"], "`tenant`"),
        (["runs", "--rule", "crsh"], "`crsh`"),
        (["stats", "--by", "tennant"], "`tennant`"),
        (["label", "ffff", "pass"], "`ffff`"),
    ]:
        done = ask(*words, raw=True)
        assert (done.returncode, named in done.stderr) == (2, True), done.stderr


def test_what_a_comparison_says():
    scan([*release("1", 0), *worse_release()])
    done = cli("compare")
    assert (done.returncode, done.stderr) == (1, "")
    assert_snapshot("compare.txt", done.stdout)
    assert "too few runs" in cli("compare", "--period", "1h").stderr


def test_like_releases_and_too_few_runs_pass_the_gate():
    def greeting(n):
        return f"Help customer {n}. Today is 2026-01-0{1 + n // 60}.\nBe brief."

    scan([trace(n, "ab"[n // 60], prompt=greeting(n)) for n in range(120)])
    assert (cli("compare").returncode, cli_json("compare")) == (0, [])
    scan([trace(200, "c", error=CRASH)])
    done = cli("compare")
    assert (done.returncode, "too few runs to tell" in done.stderr) == (0, True)
    assert "Nothing is worse" not in done.stdout


def test_fixing_a_crash_is_no_regression_and_nor_is_a_false_alarm():
    crashing = [trace(n, "1", error=CRASH if n % 2 else None) for n in range(80)]
    scan([*crashing, *release("2", 100, 80)])
    assert [change["worse"] for change in cli_json("compare")] == [False, False]
    assert cli("compare", "2", "1").returncode == 1
    cli_json("incidents", "false-alarm", "--run", f"{2:032x}", "--reason", "It is meant.")
    assert cli("compare", "2", "1").returncode == 0


def test_every_graph_at_work_is_compared_or_named():
    pier = [
        trace(n, "ab"[n // 30 % 2], agent="pier", error=CRASH * (n >= 150)) for n in range(120, 180)
    ]
    scan([*release("1", 0), *pier, *release("2", 200), trace(300, "2", agent="kiosk")])
    done = cli("compare")
    assert (done.returncode, "pier: " in done.stdout, "`kiosk`" in done.stderr) == (1, True, True)


@pytest.mark.parametrize("order", [[0, 1], [1, 0, 1]])
def test_a_trace_in_separate_scans(order):
    spans = spans_of(trace(0))
    for number, piece in enumerate(order):
        done = cli("scan", write([request([spans[:2], spans[2:]][piece])]))
        assert ("scan that file again" in done.stderr) == (number == 1 and piece == 0)
    [run] = argus.runs(tool="check_ticket")
    assert (run["usage"]["input_tokens"], "partial" in run["metadata"]) == (3000, False)


def test_two_periods_and_their_labels():
    runs = scan([*release(None, 0, 30), *release(None, 600, 30)])
    assert "set the `release` option" in cli("compare").stderr
    for run in runs:
        argus.label(run["id"], "pass" if int(run["id"], 16) < 600 else "fail")
    start = datetime.datetime.fromisoformat(
        min(r["started_at"] for r in runs).replace("Z", "+00:00")
    )
    a, b, c = ((start + datetime.timedelta(seconds=s)).isoformat() for s in (0, 30, 90))
    [change] = argus.compare(f"{a}..{b}", f"{b}..{c}")["changes"]
    assert (change["measure"], change["after"], change["worse"]) == ("outcome", 0, True)


def test_questions_from_python():
    assert argus.runs() == argus.stats() == []
    app = argus.watch(chain(fine), release="7")
    for tier in (1, 2):
        app.invoke({}, {"metadata": {"plan": {"tier": tier}, "trial": tier == 1}})
    [run] = argus.runs(where={"plan.tier": 1, "trial": True}, since=datetime.timedelta(hours=1))
    argus.label(run["id"], "pass")
    assert [(row["group"], row["runs"]) for row in argus.stats("release", outcome="pass")] == [
        ("7", 1)
    ]
    with pytest.raises(ValueError, match="`serch`"):
        argus.runs(serch="x")
    with pytest.raises(ValueError, match="`outcome`"):
        argus.label(run["id"], "maybe")
    with pytest.raises(LookupError, match="`nothing`"):
        argus.label("nothing", "pass")


def test_a_replay_is_marked_and_not_counted():
    graph = chain(fine)
    argus.replay(traced(graph).id, graph)
    assert (len(argus.runs()), argus.stats()[0]["runs"]) == (2, 1)
    assert cli("runs").stdout.count("completed, replay") == 1


def test_where_a_release_comes_from():
    def git(*words):
        person = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *person, *words], text=True).strip()

    assert traced(chain(fine)).release is None
    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "first")
    first = git("rev-parse", "HEAD")
    assert traced(chain(fine)).release == scan([trace(0, None)])[0]["release"] == first
    git("commit", "-q", "--allow-empty", "-m", "second")
    git("pack-refs", "--all")
    assert traced(chain(fine)).release == git("rev-parse", "HEAD")
    assert [run["release"] for run in scan([trace(0, None), trace(1, "3")])] == [first, "3"]
    assert len(argus.runs(release=first[:7])) == 2
    named = {"metadata": {"release": "blue"}}
    assert traced(chain(fine), config=named).release == "blue"
    assert traced(chain(fine), config=named, release="green").release == "green"


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ("prices: {house: {input: -1, output: 1}}", "`house`"),
        ("prices: {house: {input: 1}}", "`output`"),
        ("prices: {house: {input: 1, output: 1, cache: 1}}", "`cache`"),
        ("prices: {house: 3}", "`house`"),
        ("release: 1.10", "in quotes"),
    ],
)
def test_a_wrong_option_is_named(written, named):
    Path("argus.yaml").write_text(written)
    done = cli("stats")
    assert (done.returncode, named in done.stderr) == (2, True), done.stderr


def test_a_thread_reads_as_one_conversation():
    def answer(state):
        return {"messages": [AIMessage(f"Noted, {len(state['messages'])}.")]}

    graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer")
    app = argus.watch(graph.compile(checkpointer=InMemorySaver()))
    for words in ("Book it", "yes", "yes"):
        app.invoke({"messages": [("user", words)]}, {"configurable": {"thread_id": "t/1"}})
    said = [m["parts"][0]["text"] for turn in argus.thread("t/1") for m in turn["messages"]]
    assert said == ["Book it", "Noted, 1.", "yes", "Noted, 3.", "yes", "Noted, 5."]
    assert cli("show", "--thread", "t/1").stdout.count("Book it") == 1


def test_each_tool_and_exception_of_one_node_has_its_own_incident():
    def failing(name):
        @tool(name)
        def use(how: str) -> str:
            """Fails."""
            raise {"key": KeyError, "value": ValueError}[how](f"{name} {id(how)}")

        return use

    tools = ToolNode([failing("book"), failing("pay")], handle_tool_errors=False)
    graph = StateGraph(MessagesState).add_node("tools", tools).add_edge(START, "tools")

    def run_all():
        app = argus.watch(graph, name="desk [v*]")
        for name, how in [("book", "key"), ("book", "value"), ("pay", "key")] * 2:
            call = AIMessage("", tool_calls=[{"name": name, "args": {"how": how}, "id": "1"}])
            with pytest.raises((KeyError, ValueError)):
                app.invoke({"messages": [call]})
        argus.flush(30)
        found = cli_json("incidents", "list", "--all")
        return {tuple(map(i["recurrence"]["cause"].get, ["tool", "exception"])): i for i in found}

    found = run_all()
    assert found.keys() == {("book", "KeyError"), ("book", "ValueError"), ("pay", "KeyError")}
    marked = cli("incidents", "false-alarm", found["book", "KeyError"]["id"], "--reason", "Meant.")
    Path("argus.yaml").write_text(marked.stdout[marked.stdout.index("ignore:") :])
    counts = {cause: incident["occurrences"] for cause, incident in run_all().items()}
    assert counts == {("book", "KeyError"): 2, ("book", "ValueError"): 4, ("pay", "KeyError"): 4}


def test_an_incident_tells_whom_it_reached_and_what_its_runs_share():
    scan(failing_for_one_tenant())
    [listed] = cli_json("incidents", "list")
    [shown] = cli_json("incidents", "show", listed["id"])
    facts = shown["recurrence"]
    assert (facts["first_release"], facts["conversations"], facts["users"]) == ("1", 5, 2)
    assert sum(period["failed"] for period in facts["rate"]) == shown["occurrences"] == 10
    shared = " ".join(facts["in_common"])
    assert "`tenant=west`" in shared and "`port=Oban`" in shared and "gpt-4o" not in shared
    assert "tenant=west" in cli("incidents", "show", listed["id"]).stdout


def test_an_agents_incident_on_its_page(full, browse):
    scan(failing_for_one_tenant())
    page = browse(hub := full.serve(), hub.token, f"/incidents/{full.incident()['id']}")
    expect(page.locator(".stages li")).to_have_text(["Detection", "Analysis", "Recommendation"])
    expect(page.locator("#stage-1")).to_contain_text("tenant=west")
    page.get_by_label("Reason for another decision").fill("Meant.")
    page.get_by_role("button", name="False alarm").click()
    expect(page.locator("#stage-1")).to_contain_text('exception: "KeyError"')


def test_a_server_tells_of_a_worse_release_once_and_of_its_end(full, serve):
    hook = serve(lambda _: {})
    hub = full.serve(ARGUS_WEBHOOK=hook.url)
    scan([*release("1", 0), *worse_release()])
    incident = full.incident()
    assert (incident["regression"]["before"], incident["regression"]["after"]) == ("1", "2")
    scan([*worse_release(200), *release("3", 300, 250)])
    until(lambda: hook.requests and hook.requests[-1].json["event"] == "resolved")
    told = [it.json for it in hook.requests if it.json["incident"] == incident["id"]]
    assert [notice["event"] for notice in told] == ["regression", "resolved"]
    assert told[0]["text"].endswith(f"{hub.url}/incidents/{incident['id']}")
    assert 'argus_graph_runs{graph="desk"} 430' in hub.get("/metrics").text


def test_a_rollback_ends_a_regression(full):
    full.serve()
    scan([*release("1", 0), *worse_release()])
    incident = full.incident(stage="recommendation")
    scan(release("1", 200, 200))
    assert (
        "rolled back"
        in full.incident(id=incident["id"], stage="resolved")["history"][-1]["message"]
    )


def test_the_api_names_what_is_wrong_and_many_graphs_flood_nothing(full):
    scan([trace(n, str(n), agent=f"desk {n}") for n in range(130)])
    hub = full.serve()
    for query, named in [("serch=x", "serch"), ("since=soon", "since"), ("failed=maybe", "failed")]:
        refused = hub.get(f"/api/v1/runs?{query}")
        assert (refused.status_code, f"`{named}`" in refused.json()["error"]) == (400, True)
    assert hub.post("/api/v1/runs/last/label", json={"outcome": "pass"}).json()["id"].endswith("82")
    assert hub.get("/metrics").text.count("argus_graph_runs{") == 101
    done = cli("stats", "--by", "release")
    assert (len(done.stdout.splitlines()), "--limit" in done.stderr) == (101, True)


def old_store(copies, **incident):
    """The store of format 1, with more runs like its `helper`, and their incident as given."""
    shutil.copytree(ROOT / "tests/stores/format-1", ".argus/runs")
    with closing(sqlite3.connect(".argus/runs/argus.db")) as database, database:
        [[first, started_at, written]] = database.execute(
            "SELECT id, started_at, summary FROM runs WHERE graph = 'helper'"
        )
        summary = json.loads(written)
        summary["metadata"] |= {"release": "0.9"}
        database.executemany(
            """INSERT INTO runs (id, graph, started_at, failing, words, size, nodes, summary, body)
               SELECT ?, graph, ?, 1, words, size, nodes, ?, body FROM runs WHERE id = ?""",
            [
                (f"old-{n}", started_at, json.dumps(summary | {"id": f"old-{n}"}), first)
                for n in range(copies)
            ],
        )
        [[body]] = database.execute("SELECT body FROM incidents WHERE scope = 'graph:helper'")
        body = json.loads(body) | {"occurrences": copies} | incident
        database.execute(
            "UPDATE incidents SET body = ?, stage = ? WHERE scope = 'graph:helper'",
            [json.dumps(body), body["stage"]],
        )
    return body


def runs_with_facts():
    with closing(sqlite3.connect(".argus/runs/argus.db", timeout=30)) as database:
        return database.execute("SELECT count(*) FROM run_facts").fetchone()[0]


@pytest.mark.parametrize(
    "decided",
    [
        {"stage": "recommendation", "muted_until": "2999-01-01T00:00:00.000000Z"},
        {"stage": "resolved", "resolution": "closed", "absorbs": True},
    ],
)
def test_an_old_incident_keeps_what_was_decided(decided):
    old = old_store(3, **decided)
    [now] = [i for i in cli_json("incidents", "list", "--all") if i["cluster_id"] is None]
    assert now.items() >= (decided | {"id": old["id"], "occurrences": 4}).items()
    assert len(cli_json("runs", "--release", "0.9", "--search", "helper")) == 3


def test_the_migration_resumes_after_a_kill_and_holds_up_no_program(full):
    old_store(4000, stage="recommendation")
    traced(chain(fine))
    assert runs_with_facts() == 1
    migration = full.start("stats")
    until(lambda: runs_with_facts() > 100)
    migration.kill()
    migration.wait()
    assert runs_with_facts() < 4000
    assert sum(row["runs"] for row in full.json("stats")) == 4003
    assert full.incident(cluster_id=None)["occurrences"] == 4001
