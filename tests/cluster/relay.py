"""A SOCKS5 proxy that leads only to the test cluster, and can be frozen."""

import contextlib
import socket
import threading
from urllib.parse import urlsplit


class Relay:
    def __init__(self, server):
        self._target = urlsplit(server).hostname, urlsplit(server).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socks5://127.0.0.1:{self._listener.getsockname()[1]}"
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                client.recv(512)
                client.sendall(answer)
            threading.Thread(target=self._copy, args=[server, client], daemon=True).start()
            self._copy(client, server)

    def _copy(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self.flowing.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def stop(self):
        self.flowing.set()
        self._listener.close()
