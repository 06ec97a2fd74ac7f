"""Makes a server on this machine look far away, rate-limited and unreliable."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

DELAY_SECONDS = 0.1
# Of each seven requests, the last is answered with 429.
PERIOD = 7


class Proxy(ThreadingHTTPServer):
    """With `stops_at = (text, n)`, all is 502 from the nth request whose path has that text."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Relay)
        self.upstream, self.url = upstream, f"http://127.0.0.1:{self.server_port}"
        self.passed, self.refused, self.stops_at, self._stopped_by = [], 0, None, None

    def fault(self, path):
        if self.stops_at:
            text, count = self.stops_at
            if sum(text in each for each in [*self.passed, path]) >= count:
                self._stopped_by = self.stops_at
            if self._stopped_by == self.stops_at:
                return 502
        if (len(self.passed) + self.refused + 1) % PERIOD == 0:
            self.refused += 1
            return 429
        self.passed.append(path)
        return None


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        time.sleep(DELAY_SECONDS)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if status := self.server.fault(self.path):
            reply = httpx.Response(status)
        else:
            headers = {"Content-Type": self.headers.get("Content-Type", "application/json")}
            reply = self.server.upstream.request(
                self.command, self.path, content=body, headers=headers
            )
        self.send_response(reply.status_code)
        self.send_header("Content-Length", str(len(reply.content)))
        self.end_headers()
        self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def slow_proxy(url):
    with httpx.Client(base_url=url, timeout=60) as upstream, Proxy(upstream) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
