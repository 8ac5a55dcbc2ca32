"""An HTTP server on loopback whose answers a test writes."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    """`respond(request)` returns JSON, or a status, headers and a body. A body that is an
    iterator is sent in chunks."""

    def __init__(self, respond):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def answer(self):
                sent = self.rfile.read(int(self.headers.get("content-length", 0)))
                requests.append(request := Request(self.command, self.path, self.headers, sent))
                reply = respond(request)
                status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
                if isinstance(body, (dict, list)):
                    body = json.dumps(body).encode()
                    headers = {"content-type": "application/json", **headers}
                is_whole = isinstance(body, bytes)
                framing = (
                    {"content-length": len(body)} if is_whole else {"transfer-encoding": "chunked"}
                )
                self.send_response(status)
                for name, value in {**headers, **framing, "connection": "close"}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                for chunk in [] if is_whole else body:
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                self.wfile.write(body if is_whole else b"0\r\n\r\n")

            do_GET = do_POST = do_PUT = do_PATCH = answer

            def log_message(self, *_):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 512

        self._server = Listener(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


def completion(content=None, tool=None, **arguments):
    message = {
        "role": "assistant",
        "content": json.dumps(content) if isinstance(content, dict) else content,
    }
    if tool:
        function = {"name": tool, "arguments": json.dumps(arguments)}
        message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "model": "scripted",
        "choices": [
            {"index": 0, "message": message, "finish_reason": "tool_calls" if tool else "stop"}
        ],
        "usage": {"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 35},
    }
