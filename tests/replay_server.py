"""A stand-in for eRisk's server on loopback, which misbehaves as a real one may."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer


class ReplayServer(HTTPServer):
    """Serves `rounds`, and holds each until all of a team's `runs` have answered it.

    `faults` maps (method, round) to "drop", "forget", "busy", "page", or a function to call before answering.
    """

    def __init__(self, rounds, token, faults, runs=1):
        super().__init__(("127.0.0.1", 0), Handler)
        self.rounds, self.token, self.faults = rounds, token, faults
        self.answers, self.requests = [{} for _ in range(runs)], []

    @property
    def round(self):
        return min(map(len, self.answers))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, fault = self.server, self.fault()
        if self.path != f"/getwritings/{server.token}":
            self.reply("Who are you?", 403)
        elif fault in ("busy", "page"):
            self.reply("<html>Down for repairs</html>", 503 if fault == "busy" else 200)
        elif fault != "drop":
            self.reply(json.dumps(server.rounds[server.round] if server.round < len(server.rounds) else []))

    def do_POST(self):
        answer, fault = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.fault()
        runs = {f"/submit/{self.server.token}/{number}": own for number, own in enumerate(self.server.answers)}
        if self.path not in runs:
            self.reply("No such run.", 404)
            return
        if fault in (None, "drop"):  # a dropped post arrives, and only the reply to it is lost
            runs[self.path][self.server.round] = answer
        if fault in (None, "forget"):
            self.reply("OK")

    def fault(self):
        self.server.requests.append(self.command)
        fault = self.server.faults.pop((self.command, self.server.round), None)
        if callable(fault):
            fault()
        return fault

    def reply(self, text, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
