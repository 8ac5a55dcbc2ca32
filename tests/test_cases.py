"""From a failed run to a test: `argus replay -- COMMAND`, `argus keep`, and cases under pytest."""

import json
import shutil
from pathlib import Path

import pytest

import services
from model_apis import playing
from stories import DONE
from support import (
    ROOT,
    alarms,
    assert_snapshot,
    cli,
    cli_json,
    program,
    python,
    stored_bytes,
    watched,
)
from test_wire import BOOK, FIND, line_of

SDKS = ["openai_chat", "azure", "openai_responses", "anthropic_messages", "gemini", "bedrock"]
CLIENTS = ["plain_httpx", "plain_requests", "plain_urllib3", "plain_aiohttp"]
FRAMEWORKS = ["agents_sdk", "pydantic_ai", "smolagents", "langchain"]
BROKEN = '{"error": "The booking service is unavailable right now."}'
MENDED = '{"booking": "BK-77120", "confirmed": True}'
PLAIN = "import marina\nprint(marina.converse())"


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def mend():
    edit("marina.py", BROKEN, MENDED)


def keep(*arguments):
    [kept] = cli_json("keep", "last", *arguments)
    return Path(kept["file"])


def run_cases(*arguments):
    return python("-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments)


def go_offline(server, monkeypatch):
    server.stop()
    monkeypatch.delenv("OPENAI_API_KEY")
    shutil.rmtree(".argus")


@pytest.fixture
def failed(model):
    """The server of a plain program that has failed once."""
    server = model(playing(FIND, BOOK, DONE))
    assert watched(program(PLAIN))[0].returncode == 1
    return server


def assert_fails_until(fix):
    before = run_cases()
    assert (before.returncode, "still failing: " in before.stdout) == (1, True), before.stdout
    fix()
    after = run_cases()
    assert "1 passed" in after.stdout, after.stdout
    assert not Path(".argus").exists()


def test_a_langgraph_service(model, monkeypatch):
    server = model(playing(FIND, BOOK, DONE))
    program(
        """
        from langchain.agents import create_agent
        import marina
        graph = create_agent("openai:small", list(marina.TOOLS.values()), system_prompt="Be brief.")
        """,
        "harbour.py",
    )
    service = """
        import http.server, threading, urllib.request, argus, harbour
        app = argus.watch(harbour.graph)
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                asked = self.rfile.read(int(self.headers["content-length"])).decode()
                app.invoke({"messages": [("user", asked)]})
                self.send_response(204)
                self.end_headers()
        with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.handle_request).start()
            urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}", b"Book the Petrel.")
    """
    assert python(program(service, "service.py")).returncode == 0
    keep()
    assert 'graph: "harbour.py:graph"' in Path("argus.yaml").read_text()
    go_offline(server, monkeypatch)
    assert_fails_until(lambda: (mend(), edit("harbour.py", "Be brief.", "Be kind and thorough.")))


def test_a_pydantic_ai_script(model, monkeypatch):
    server = model(playing(FIND, BOOK, DONE))
    watched(
        program("""
        from pydantic_ai import Agent
        import marina
        agent = Agent("openai-chat:small", instructions="Be brief.", tools=marina.TOOLS.values())
        print(agent.run_sync(marina.ASK).output)
        """)
    )
    assert keep().name == "agent-book_berth-tool_failure.argus.json"
    go_offline(server, monkeypatch)
    assert_fails_until(lambda: (mend(), edit("agent.py", "Be brief.", "Be kind and thorough.")))


def test_a_node_program(model, monkeypatch):
    server, node = model(playing(FIND, BOOK, DONE)), services.program("node")
    shutil.copy(ROOT / "tests/agents/marina.mjs", ".")
    watched("--", node, "marina.mjs")
    refused = cli("replay", "last", "--", node, "marina.mjs")
    assert (refused.returncode, "--real-tools" in refused.stderr) == (2, True)
    assert "--real-tools -- node marina.mjs" in cli("show", "--prompt").stdout
    assert "`real_tools: true`" in cli("keep", "last").stdout
    go_offline(server, monkeypatch)
    assert "would really run" in run_cases().stdout
    edit("argus.yaml", "    command:", "    real_tools: true\n    command:")
    # It would now call a server of its own choice.
    edit("marina.mjs", "${process.env.OPENAI_BASE_URL}", f"{server.url}/v1")
    old = '{ error: "The booking service is unavailable right now." }'
    assert_fails_until(lambda: edit("marina.mjs", old, '{ booking: "BK-77120" }'))


@pytest.mark.parametrize("way", [*SDKS, *(f"{sdk} stream" for sdk in SDKS), *CLIENTS, *FRAMEWORKS])
def test_every_client_is_watched_and_played_back_to(model, way):
    last = ("final_answer", {"answer": DONE}) if way == "smolagents" else DONE
    server = model(playing(FIND, BOOK, last))
    command = [program((ROOT / "tests/agents/clients.py").read_text()), *way.split()]
    result, [run] = watched(*command)
    assert (result.returncode, result.stdout) == (1, f"{DONE}\n"), result.stderr
    cause, usage = run["forensics"]["root_cause"], run["usage"]
    assert (alarms(run), cause["tool"], run["unread"]) == (["tool_failure"], "book_berth", [])
    assert cause["location"] == line_of("def book_berth")
    assert (usage["model_calls"], usage["input_tokens"], usage["output_tokens"]) == (3, 300, 30)
    assert run["graph"] == ("harbour" if way in FRAMEWORKS else "agent")

    same = cli("replay", run["id"], "--", "python", *command)
    assert (same.returncode, same.stdout[:14]) == (1, "still failing:"), same.stderr
    assert (DONE in same.stderr, "This covers" in same.stdout) == (True, False)
    mend()
    fixed = cli("replay", run["id"], "--", "python", *command)
    assert (fixed.returncode, fixed.stdout[:6]) == (0, "fixed:"), fixed.stderr + fixed.stdout
    assert "This covers the run up to where the model would be " in fixed.stdout
    assert len(server.requests) == 3


def test_live_asks_the_model_only_what_is_new(failed):
    mend()
    [run] = cli_json("replay", "last", "--live", "--", "agent.py")
    assert (run["replay"]["verdict"], run["status"]) == ("fixed", "completed")
    assert "BK-77120" in failed.requests[-1].body.decode()
    assert (len(failed.requests), cli_json("runs")[0]["id"]) == (4, run["id"])


def test_ids_and_times_that_differ_still_match(model):
    def book(sent):
        return "book_berth", {"berth_id": json.loads(sent["messages"][-1]["content"])["berth_id"]}

    model(playing(FIND, book, DONE))
    watched(
        program("""
        import datetime, uuid, marina
        made = str(uuid.uuid4())
        def book(berth_id):
            assert berth_id == made
            return marina.book_berth(berth_id)
        tools = {"find_berth": lambda boat: {"berth_id": made}, "book_berth": book}
        marina.converse(f"It is {datetime.datetime.now().isoformat()}. Book the Petrel.", tools)
        """)
    )
    [run] = cli_json("replay", "last", "--", "python", "agent.py")
    assert (run["replay"]["verdict"], run["usage"]["model_calls"]) == ("still failing", 3)


def test_another_failure_is_no_fix(failed):
    edit("marina.py", BROKEN, '{"error": "Down for the night."}')
    assert cli("replay", "last", "--", "python", "agent.py").stdout.startswith("still failing")


def test_a_swallowed_failure_is_no_fix(model):
    model(playing(FIND, DONE))
    program(PLAIN)
    edit("marina.py", '{"berth_id": "BR-20417", "free": True}', '{"error": "Timed out."}')
    assert watched("agent.py")[0].returncode == 1
    edit("marina.py", '{"error": "Timed out."}', "[]")
    assert "no verdict" in cli("replay", "last", "--", "python", "agent.py").stderr


@pytest.mark.parametrize("result", ["None", "{}", "__import__('sys').exit(0)"])
def test_an_action_that_gives_nothing_is_no_fix(failed, result):
    edit("marina.py", BROKEN, result)
    replayed = cli("replay", "last", "--", "python", "agent.py")
    assert (replayed.returncode, "no verdict" in replayed.stderr) == (2, True), replayed.stdout


def test_last_is_the_run_that_failed_however_often_it_is_replayed(failed):
    edit("marina.py", "unavailable", "down")
    assert cli("replay", "last", "--", "agent.py").returncode == 1
    edit("marina.py", BROKEN.replace("unavailable", "down"), MENDED)
    assert cli("replay", "last", "--", "agent.py").stdout.startswith("fixed")


def test_the_judge_is_not_asked_in_a_case(failed, monkeypatch):
    case = keep()
    monkeypatch.setenv("ARGUS_JUDGE_MODEL", "small")
    assert (cli("replay", case).returncode, len(failed.requests)) == (1, 3)


def test_keep_writes_no_secret_to_the_settings(failed):
    refused = cli("keep", "last", "--", "python", "agent.py", "--api-key", "abc")
    assert ("would write a secret" in refused.stderr, Path("argus.yaml").exists()) == (True, False)


def test_a_model_that_fails_does_not_cost_the_case(failed, model):
    before = (case := keep()).read_text()
    model(playing(401))
    assert (cli("replay", case, "--record").returncode, case.read_text()) == (2, before)


def test_an_end_before_the_fault_has_no_verdict(failed):
    edit("marina.py", '"free": True', '"free": True, "depth": "deep"')
    replayed = cli("replay", "last", "--", "python", "agent.py")
    assert (replayed.returncode, replayed.stdout, len(cli_json("runs"))) == (2, "", 1)
    assert "a new result of `find_berth`, and the replay ended there before" in replayed.stderr


def test_the_program_is_sealed_and_a_case_stands_in_for_other_tools(failed):
    case = keep()
    edit("marina.py", '    return {"berth_id"', '    open("ledger", "w")\n    return {"berth_id"')
    stopped = cli("replay", "last", "--", "python", "agent.py")
    assert (stopped.returncode, "tried to write to ledger" in stopped.stderr) == (2, True)
    assert (cli("replay", case).returncode, Path("ledger").exists()) == (1, False)
    assert cli("replay", "last", "--real-tools", "--", "python", "agent.py").returncode == 1
    assert (Path("ledger").exists(), len(failed.requests)) == (True, 3)


@pytest.mark.parametrize("flag", ["-I", "-S", "-uE"])
def test_python_that_would_skip_the_seal_is_refused(failed, flag):
    assert "--real-tools" in cli("replay", "last", "--", "python", flag, "agent.py").stderr
    assert len(failed.requests) == 3


def test_an_effect_after_the_run_does_not_cost_the_verdict(failed):
    program(PLAIN + "\nopen('report.txt', 'w')")
    assert cli("replay", "last", "--", "agent.py").stdout.startswith("still failing")
    assert not Path("report.txt").exists()


def test_a_program_that_makes_no_run_passes_nothing(failed):
    program("print('Closed.')")
    replayed = cli("replay", "last", "--", "agent.py")
    assert (replayed.returncode, "made no run" in replayed.stderr) == (2, True)


def test_a_rule_of_the_users_own_is_needed_again(model, monkeypatch):
    model(playing(FIND, "It is free."))
    monkeypatch.setenv("ARGUS_EXPECT", '[{"never": "find_berth"}]')
    watched(program(PLAIN))
    case = keep()
    assert cli("replay", case).returncode == 1
    monkeypatch.delenv("ARGUS_EXPECT")
    assert "needs the `expect` option too" in cli("replay", case).stderr


def test_one_flag_records_a_case_again(failed, model):
    case = keep()
    mend()
    server = model(playing(FIND, BOOK, DONE))
    assert "1 passed" in run_cases("--argus-record").stdout
    assert (len(server.requests), "BK-77120" in case.read_text()) == (3, True)
    assert cli("replay", case).stdout.startswith("still passing")
    edit("marina.py", MENDED, BROKEN)
    assert ("1 failed" in run_cases().stdout, len(server.requests)) == (True, 3)


def test_a_case_is_stable_and_holds_no_secret(model):
    texts = []
    for _ in range(2):
        model(playing(FIND, BOOK, f"{DONE} Your key is local-key-3141592653."))
        watched(program(PLAIN))
        texts.append(keep().read_text())
    assert (texts[0], len(list(Path("tests/cases").iterdir()))) == (texts[1], 1)
    assert "3141592653" not in texts[0]
    assert_snapshot("case", texts[0])


def test_a_case_of_the_first_format_still_runs(model):
    model(playing(500)).stop()
    program(PLAIN)
    Path("argus.yaml").write_text("programs:\n  agent: {command: [python, agent.py]}\n")
    text = (ROOT / "tests/case_files/format-1.json").read_text()
    Path("old.argus.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert cli("replay", "old.argus.json").stdout.startswith("still failing")


def test_an_argument_that_may_be_a_password_is_not_stored(model):
    model(playing(FIND, BOOK, DONE))
    watched(program(PLAIN), "--pw", "correct-horse", "--token=abc1")
    assert b"correct-horse" not in stored_bytes()
    assert "add `-- COMMAND`" in cli("keep", "last").stderr


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"argus_case": 1', '"argus_case": 2', "upgrade Argus"),
        ('"role": "user"', '"role": 7', "`run.messages[0].role` is wrong"),
        ('"tool": "book_berth",\n  "run"', '"tool": "bok", "run"', "`tool` is wrong"),
        ('"messages"', '"mesages"', "`run.mesages` is wrong"),
        ('"program": "agent"', '"program": "touch hacked"', "which the `programs` option"),
        ('"program"', '"command": ["touch", "hacked"], "program"', "unknown field `command`"),
        ('"program": "agent",', '"program": "agent"', "line 4"),
    ],
)
def test_a_case_that_is_edited_wrongly_names_the_place(failed, old, new, said):
    edit(case := keep(), old, new)
    replayed = cli("replay", case)
    assert (replayed.returncode, said in replayed.stderr) == (2, True), replayed.stderr
    assert not Path("hacked").exists()


def test_keep_leaves_the_rest_of_the_settings_as_they_are(failed):
    before = "# Ours.\r\nprograms:\r\n    other: {command: [python, other.py]}\r\nstrict: false\r\n"
    Path("argus.yaml").write_bytes(before.encode())
    keep("--to", "elsewhere")
    added = '    agent:\r\n        command: ["python","agent.py"]\r\n    other'
    assert Path("argus.yaml").read_bytes().decode() == before.replace("    other", added, 1)
    Path("argus.yaml").write_text("programs: {}\n")
    assert "put this under `programs`" in cli("keep", "last").stderr
    assert Path("argus.yaml").read_text() == "programs: {}\n"
