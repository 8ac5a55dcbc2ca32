"""One session, as each tool would log it. A command is its text, its output and its exit code.

Every model call is given 100 tokens, 60 of them from a cache, and writes 7.
"""

import io
import json
import zipfile

TASK, ANSWER = "Why does the tide table not build?", "A header is missing from the makefile."


def at(n):
    return f"2026-03-01T10:{n // 60:02}:{n % 60:02}"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def document(value):
    return json.dumps(value, indent=2).encode()


def claude_lines(commands, session="s1", **flags):
    def line(message):
        n = len(records)
        ids = {"uuid": f"{session}{flags}{n}", "parentUuid": f"{session}{flags}{n - 1}"}
        head = {"type": message["role"], "sessionId": session, "timestamp": at(n) + "Z"}
        records.append(head | ids | flags | {"message": message})

    def reply(id, block, written):
        usage = {"input_tokens": 30, "cache_read_input_tokens": 60, "output_tokens": written}
        usage["cache_creation_input_tokens"] = 10
        line({"role": "assistant", "id": id, "model": "m", "content": [block], "usage": usage})

    records = []
    line({"role": "user", "content": TASK})
    for n, (command, output, code) in enumerate(commands):
        reply(f"m{n}", {"type": "thinking", "thinking": "Look first."}, 1)
        call = {"type": "tool_use", "id": f"c{n}", "name": "Bash", "input": {"command": command}}
        reply(f"m{n}", call, 7)
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": output}
        line({"role": "user", "content": [result | {"is_error": code != 0}]})
    reply("last", {"type": "text", "text": ANSWER}, 7)
    return records


def claude_code(commands):
    return lines([{"type": "summary", "leafUuid": "x"}, *claude_lines(commands), {"type": "new"}])


def codex(commands):
    def add(kind, **payload):
        records.append({"timestamp": at(len(records)) + "Z", "type": kind, "payload": payload})

    def spend(calls):
        total = {"input_tokens": 100 * calls, "cached_input_tokens": 60 * calls}
        for _ in range(2):
            info = {"total_token_usage": total | {"output_tokens": 7 * calls}}
            add("event_msg", type="token_count", info=info)

    records = []
    add("session_meta", id="s1")
    for text in ("<environment_context>/src</environment_context>", TASK):
        add("response_item", type="message", role="user", content=[{"text": text}])
    for n, (command, output, code) in enumerate(commands):
        add("response_item", type="reasoning", summary=[])
        arguments = json.dumps({"cmd": command})
        add(
            "response_item", type="function_call", name="exec", call_id=f"c{n}", arguments=arguments
        )
        spend(n + 1)
        wrapped = f"Chunk ID: {n}\nWall time: 0.{n}\nProcess exited with code {code}\nOutput:\n"
        add("response_item", type="function_call_output", call_id=f"c{n}", output=wrapped + output)
    add("event_msg", type="agent_message", message=ANSWER)
    add("response_item", type="message", role="assistant", content=ANSWER)
    spend(len(commands) + 1)
    return lines(records)


def gemini_messages(commands):
    tokens = {"input": 100, "cached": 60, "output": 5, "thoughts": 2}
    yield {"id": "u", "type": "user", "timestamp": at(0) + "Z", "content": [{"text": TASK}]}
    for n, (command, output, code) in enumerate(commands):
        text = f"Output: {output}\nError: (none)\nExit Code: {code}\nProcess Group PGID: {n}"
        call = {"id": f"c{n}", "name": "run_shell_command", "args": {"command": command}}
        call |= {
            "status": "success",
            "result": [{"functionResponse": {"response": {"output": text}}}],
        }
        yield {"id": f"m{n}", "type": "gemini", "tokens": tokens, "toolCalls": [call]}
    yield {"id": "last", "type": "gemini", "tokens": tokens, "content": ANSWER}


def gemini_cli(commands):
    messages = list(gemini_messages(commands))
    return document({"sessionId": "s1", "projectHash": "p", "messages": messages})


def gemini_cli_lines(commands):
    records = [{"sessionId": "s1", "projectHash": "p"}]
    for message in gemini_messages(commands):
        records += [message | {"toolCalls": []}, {"$set": {"lastUpdated": at(9)}}, message]
    return lines(records)


USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 7,
    "prompt_tokens_details": {"cached_tokens": 60},
}


def atif(commands):
    metrics = {"prompt_tokens": 100, "completion_tokens": 7, "cached_tokens": 60}
    steps = [{"source": "user", "message": TASK}]
    for n, (command, output, _) in enumerate(commands):
        call = {"tool_call_id": f"c{n}", "function_name": "bash", "arguments": {"command": command}}
        seen = {"results": [{"content": output}]}
        steps.append(
            {"source": "agent", "tool_calls": [call], "observation": seen, "metrics": metrics}
        )
    steps.append({"source": "agent", "message": ANSWER, "metrics": metrics})
    return document({"schema_version": "ATIF-v1.6", "agent": {"name": "fitter"}, "steps": steps})


def inspect_sample(commands, **more):
    messages = [{"role": "user", "content": "attachment://task"}]
    for n, (command, output, code) in enumerate(commands):
        call = {"id": f"c{n}", "function": "bash", "arguments": {"cmd": command}}
        result = {"error": {"type": "unknown", "message": output}} if code else {"content": output}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{n}", **result})
    messages.append({"role": "assistant", "content": ANSWER})
    calls = len(commands) + 1
    usage = {"input_tokens": 40 * calls, "output_tokens": 7 * calls, "total_tokens": 107 * calls}
    usage["input_tokens_cache_read"] = 60 * calls
    sample = {"id": 1, "epoch": 1, "messages": messages, "attachments": {"task": TASK}}
    return sample | {"model_usage": {"m": usage}, "scores": {"nan": float("nan")}} | more


def inspect(commands, **more):
    samples = [inspect_sample(commands, **more)]
    return document({"version": 2, "eval": {"task": "builds"}, "samples": samples})


def inspect_zip(commands):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": {"task": "builds"}}))
        archive.writestr("samples/1_epoch_1.json", json.dumps(inspect_sample(commands)))
    return file.getvalue()


def mini_swe_agent(commands, status="Submitted"):
    extra = {"extra": {"response": {"usage": USAGE}}}
    messages = [{"role": "user", "content": TASK}]
    for command, output, code in commands:
        result = f"<returncode>{code}</returncode>\n<output>\n{output}\n</output>"
        messages.append({"role": "assistant", "content": f"Next:\n```bash\n{command}\n```"} | extra)
        messages.append({"role": "user", "content": result})
    messages += [{"role": "assistant", "content": ANSWER} | extra, {"role": "exit", "content": ""}]
    head = {"trajectory_format": "mini-swe-agent-1", "info": {"exit_status": status}}
    return document(head | {"messages": messages})


def swe_agent(commands, status="submitted"):
    steps = [
        {"thought": "Next.", "action": text, "observation": seen} for text, seen, _ in commands
    ]
    steps.append({"thought": ANSWER, "action": "", "observation": ""})
    tokens = {"tokens_sent": 100 * len(steps), "tokens_received": 7 * len(steps)}
    history = [{"role": "user", "content": "A sample.", "is_demo": True}]
    history.append({"role": "user", "content": TASK})
    info = {"exit_status": status, "model_stats": tokens}
    return document({"trajectory": steps, "history": history, "info": info})


def openhands(commands, error=None):
    def add(source, **event):
        events.append({"id": len(events), "timestamp": at(len(events)), "source": source} | event)

    def metadata(n, name):
        response = {"id": f"r{n}", "usage": USAGE}
        return {"function_name": name, "tool_call_id": f"c{n}", "model_response": response}

    events = []
    add("user", action="message", args={"content": TASK})
    for n, (command, output, code) in enumerate(commands):
        told = {"tool_call_metadata": metadata(n, "execute_bash")}
        add("agent", action="run", args={"command": command}, **told)
        seen = {"content": output, "extras": {"metadata": {"exit_code": code}}}
        add("agent", observation="run", cause=len(events) - 1, **seen, **told)
    add("agent", action="message", args={"content": ANSWER})
    return lines([{"instance_id": "tides-1", "history": events, "error": error}])


def openhands_sdk(commands):
    def said(role, text):
        return {"kind": "MessageEvent", "llm_message": {"role": role, "content": text}}

    events = [said("user", TASK)]
    for n, (command, output, code) in enumerate(commands):
        call = {"tool_call_id": f"c{n}", "tool_name": "terminal"}
        events.append({"kind": "ActionEvent", "action": {"command": command}} | call)
        seen = {"content": [{"type": "text", "text": output}], "exit_code": code}
        events.append({"kind": "ObservationEvent", "observation": seen} | call)
    return document([event | {"source": "agent"} for event in [*events, said("assistant", ANSWER)]])


def anthropic(commands):
    blocks = (line["message"] for line in claude_lines(commands))
    messages = [one for one in blocks if "thinking" not in json.dumps(one)]
    return document({"system": "You fix builds.", "messages": messages})


def responses(commands):
    items = []
    for n, (command, output, _) in enumerate(commands):
        call = {"type": "function_call", "name": "shell", "arguments": json.dumps({"cmd": command})}
        result = {"type": "function_call_output", "output": output}
        items += [call | {"call_id": f"c{n}"}, result | {"call_id": f"c{n}"}]
    return document({"input": TASK, "output": [*items, {"role": "assistant", "content": ANSWER}]})


def gemini_api(commands):
    turns = [{"role": "user", "parts": [{"text": TASK}]}]
    for command, output, code in commands:
        result = {"name": "shell", "response": {"error" if code else "output": output}}
        call = {"name": "shell", "args": {"command": command}}
        turns.append({"role": "model", "parts": [{"function_call": call, "text": None}]})
        turns.append({"role": "user", "parts": [{"functionResponse": result}]})
    return document({"contents": [*turns, {"role": "model", "parts": [{"text": ANSWER}]}]})
