"""A scripted model behind five APIs, each plain or streamed. No provider can be reached from a
test, so this stands in for their servers, and the clients that call it are the real ones."""

import dataclasses
import gzip
import itertools
import json
import struct
import zlib


@dataclasses.dataclass
class Reply:
    number: int
    model: str
    text: str
    calls: list[tuple[str, str, str]]  # id, name, arguments
    cut: bool
    tokens_in: int
    tokens_out: int

    def finish(self, cut, calls, text):
        return cut if self.cut else calls if self.calls else text


def pieces(text):
    return [text[i : i + 14] for i in range(0, len(text), 14)]


def parsed(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        return {}


# Each protocol gives a reply both ways: the whole body, and the events of its stream.


def chat(reply, request):
    head = {"id": f"chatcmpl-{reply.number}", "created": 1700000000, "model": reply.model}
    finish = reply.finish("length", "tool_calls", "stop")
    usage = {
        "prompt_tokens": reply.tokens_in,
        "completion_tokens": reply.tokens_out,
        "total_tokens": reply.tokens_in + reply.tokens_out,
    }
    message = {"role": "assistant", "content": reply.text or None, "refusal": None}
    deltas = [{"role": "assistant", "content": ""}, *({"content": p} for p in pieces(reply.text))]
    for index, (id_, name, arguments) in enumerate(reply.calls):
        call = {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}}
        message.setdefault("tool_calls", []).append(call)
        parts = [{**call, "function": {"name": name, "arguments": ""}}]
        parts += [{"function": {"arguments": p}} for p in pieces(arguments)]
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]

    chunk = {**head, "object": "chat.completion.chunk"}
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish})
    events = [{**chunk, "choices": [choice]} for choice in choices]
    if (request.get("stream_options") or {}).get("include_usage"):
        events.append({**chunk, "choices": [], "usage": usage})
    choice = {"index": 0, "message": message, "finish_reason": finish}
    body = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return body, [*events, "[DONE]"]


def responses(reply, request):
    status = "incomplete" if reply.cut else "completed"
    items, events = [], []

    def emit(kind, **fields):
        events.append({"type": f"response.{kind}", "sequence_number": len(events), **fields})

    head = {"id": f"resp_{reply.number}", "object": "response", "created_at": 1700000000}
    head |= {"model": reply.model, "tools": request.get("tools", []), "tool_choice": "auto"}
    head |= {"parallel_tool_calls": True, "error": None, "incomplete_details": None}
    emit("created", response={**head, "status": "in_progress", "output": [], "usage": None})
    if reply.text:
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        item = {"id": f"msg_{reply.number}", "type": "message", "role": "assistant"}
        at = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        opened = {**item, "status": "in_progress", "content": []}
        emit("output_item.added", output_index=0, item=opened)
        emit("content_part.added", **at, part={**part, "text": ""})
        for piece in pieces(reply.text):
            emit("output_text.delta", **at, delta=piece, logprobs=[])
        emit("output_text.done", **at, text=reply.text, logprobs=[])
        emit("content_part.done", **at, part=part)
        items.append({**item, "status": status, "content": [part]})
        emit("output_item.done", output_index=0, item=items[-1])
    for index, (id_, name, arguments) in enumerate(reply.calls):
        item = {"id": f"fc_{id_}", "type": "function_call", "call_id": id_, "name": name}
        at = {"item_id": item["id"], "output_index": index}
        opened = {**item, "status": "in_progress", "arguments": ""}
        emit("output_item.added", output_index=index, item=opened)
        for piece in pieces(arguments):
            emit("function_call_arguments.delta", **at, delta=piece)
        emit("function_call_arguments.done", **at, name=name, arguments=arguments)
        items.append({**item, "status": status, "arguments": arguments})
        emit("output_item.done", output_index=index, item=items[-1])

    usage = {
        "input_tokens": reply.tokens_in,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": reply.tokens_out,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.tokens_in + reply.tokens_out,
    }
    body = {**head, "status": status, "output": items, "usage": usage}
    if reply.cut:
        body["incomplete_details"] = {"reason": "max_output_tokens"}
    emit(status, response=body)
    return body, events


def messages(reply, request):
    head = {"id": f"msg_{reply.number}", "type": "message", "role": "assistant"}
    head |= {"model": reply.model, "stop_reason": None, "stop_sequence": None}
    stop = {"stop_reason": reply.finish("max_tokens", "tool_use", "end_turn")}
    usage = {"input_tokens": reply.tokens_in, "output_tokens": reply.tokens_out}
    blocks = []  # the whole block, how it opens, its deltas
    if reply.text:
        deltas = [{"type": "text_delta", "text": p} for p in pieces(reply.text)]
        blocks.append(({"type": "text", "text": reply.text}, {"text": ""}, deltas))
    for id_, name, arguments in reply.calls:
        block = {"type": "tool_use", "id": id_, "name": name, "input": parsed(arguments)}
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(arguments)]
        blocks.append((block, {"input": {}}, deltas))

    # The counts in `message_delta` are totals, which replace those in `message_start`.
    start = {**head, "content": [], "usage": {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for i, (block, empty, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": i, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": i, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": i})
    events.append({"type": "message_delta", "delta": stop, "usage": usage})
    events.append({"type": "message_stop"})
    return {**head, **stop, "content": [block for block, _, _ in blocks], "usage": usage}, events


def gemini(reply, request):
    def body(parts, tokens_out, **end):
        usage = {
            "promptTokenCount": reply.tokens_in,
            "candidatesTokenCount": tokens_out,
            "totalTokenCount": reply.tokens_in + tokens_out,
        }
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **end}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": reply.model}

    end = {"finishReason": reply.finish("MAX_TOKENS", "STOP", "STOP")}
    parts = [{"functionCall": {"name": name, "args": parsed(a)}} for _, name, a in reply.calls]
    for _, name, arguments in reply.calls:
        if arguments != "{}" and not parsed(arguments):  # Gemini sends no call that it cannot parse
            parts, end = [], {"finishReason": "MALFORMED_FUNCTION_CALL"}
            end["finishMessage"] = f"Malformed function call: {name}({arguments}"
    if not reply.text:
        return body(parts, reply.tokens_out, **end), [body(parts, reply.tokens_out, **end)]
    *first, last = pieces(reply.text)
    events = [body([{"text": piece}], count) for count, piece in enumerate(first, 1)]
    events.append(body([{"text": last}], reply.tokens_out, **end))
    return body([{"text": reply.text}], reply.tokens_out, **end), events


def converse(reply, request):
    stop = {"stopReason": reply.finish("max_tokens", "tool_use", "end_turn")}
    usage = {"inputTokens": reply.tokens_in, "outputTokens": reply.tokens_out, "totalTokens": 0}
    blocks = [{"text": reply.text}] if reply.text else []
    events = [("messageStart", {"role": "assistant"})]
    at = {"contentBlockIndex": 0}
    events += [("contentBlockDelta", {**at, "delta": {"text": p}}) for p in pieces(reply.text)]
    for index, (id_, name, arguments) in enumerate(reply.calls):
        call, at = {"toolUseId": id_, "name": name}, {"contentBlockIndex": index}
        blocks.append({"toolUse": {**call, "input": parsed(arguments)}})
        events.append(("contentBlockStart", {**at, "start": {"toolUse": call}}))
        deltas = [{"toolUse": {"input": piece}} for piece in pieces(arguments)]
        events += [("contentBlockDelta", {**at, "delta": delta}) for delta in deltas]
    events += [("messageStop", stop), ("metadata", {"usage": usage})]
    output = {"message": {"role": "assistant", "content": blocks}}
    return {"output": output, **stop, "usage": usage}, events


def amazon_frame(kind, payload):
    named = {":message-type": "event", ":event-type": kind}.items()
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(text)) + text.encode()
        for name, text in named
    )
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(data), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + data
    return frame + struct.pack(">I", zlib.crc32(frame))


def server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()


APIS = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": messages,
    "enerateContent": gemini,
    "/converse": converse,
}


def playing(*turns):
    """A model for `scripted.Server`, which plays one turn for each request and repeats the last.

    A turn is a text, a tool's name and its arguments, an HTTP status, or a function of the
    request that gives one of those. Every reply has 100 tokens in and 10 out.
    """
    numbers = itertools.count(1)

    def respond(request):
        number, sent = next(numbers), request.json
        turn = turns[min(number, len(turns)) - 1]
        turn = turn(sent) if callable(turn) else turn
        if isinstance(turn, int):
            return turn, {"retry-after-ms": 1}, {"error": {"message": "Not now."}}
        text = turn if isinstance(turn, str) else ""
        calls = [] if text else [(f"call_{number}", turn[0], json.dumps(turn[1]))]
        api = next(api for part, api in APIS.items() if part in request.path)
        body, events = api(Reply(number, "scripted", text, calls, False, 100, 10), sent)
        if not (sent.get("stream") or "stream" in request.path):
            headers = {"content-type": "application/json"}
            if "gzip" not in request.headers.get("accept-encoding", ""):
                return 200, headers, body
            return (
                200,
                {**headers, "content-encoding": "gzip"},
                gzip.compress(json.dumps(body).encode()),
            )
        frames = [amazon_frame(*one) if api is converse else server_sent(one) for one in events]
        # A network does not keep an event in one piece.
        halves = (half for frame in frames for half in (frame[:9], frame[9:]))
        return 200, {"content-type": "text/event-stream"}, halves

    return respond
