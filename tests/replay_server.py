"""A stand-in for eRisk's server on loopback, which misbehaves as a real one may."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer


class ReplayServer(HTTPServer):
    """Serves `rounds`. `faults` maps (method, round) to "drop", "forget", or a function to call before answering."""

    def __init__(self, rounds, token, faults):
        super().__init__(("127.0.0.1", 0), Handler)
        self.rounds, self.token, self.faults, self.posts = rounds, token, faults, []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        number = len(self.server.posts)
        if self.path == f"/getwritings/{self.server.token}" and self.fault() != "drop":
            self.reply(self.server.rounds[number] if number < len(self.server.rounds) else [])

    def do_POST(self):
        answer, fault = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.fault()
        if self.path == f"/submit/{self.server.token}/0":
            if fault in (None, "drop"):  # a dropped post arrives, and only the reply to it is lost
                self.server.posts.append(answer)
            if fault in (None, "forget"):
                self.reply([])

    def fault(self):
        fault = self.server.faults.pop((self.command, len(self.server.posts)), None)
        if callable(fault):
            fault()
        return fault

    def reply(self, content):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass
