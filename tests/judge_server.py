"""A judge behind a server of our own on loopback, which counts its calls."""

import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    """It grades the text `n` with n % 5 + 1, and hangs up on those in `broken`."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.asked, self.broken, self.barrier, self.on_request = [], set(), None, lambda text: None
        self.reply = "It has 2 faults. Score: {}"

    def calls(self):
        """How many there were since this was last asked."""
        asked, self.asked = self.asked, []
        return len(asked)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        text = self.path[1:]
        self.server.asked.append(text)
        self.server.on_request(text)
        if self.server.barrier:  # It opens only if that many calls are under way at once.
            self.server.barrier.wait(10)
        if text not in self.server.broken:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.server.reply.format(int(text) % 5 + 1).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def running_server():
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def ask(port, text):
    connection = HTTPConnection("127.0.0.1", port, timeout=20)
    try:
        connection.request("GET", f"/{text}")
        return connection.getresponse().read().decode()
    finally:
        connection.close()
