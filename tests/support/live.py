"""A service with a live file, and a server for it."""

import http.client
import json
import re

from support import COMMAND, LIBRARY, PROGRAMS, Case


class LiveCase(Case):
    def start_service(self, live="web.live", library=LIBRARY, **options):
        env = {f"COMPTRACE_{name.upper()}": str(value) for name, value in {"live": live, **options}.items()}
        self.service = self.start(PROGRAMS / "service", env={"LD_PRELOAD": str(library), **env})
        self.work(0)
        return self.service

    def work(self, pages, wait=True):
        """Makes that many calls of zstd on 4,000 bytes, and half as many of zlib on 1,000."""
        self.service.stdin.write(f"{pages}\n")
        self.service.stdin.flush()
        if wait:
            self.assertEqual(self.service.stdout.readline(), "done\n")

    def ctl(self, *words):
        return self.comptrace("ctl", "web.live", *words).stdout.strip()

    def start_server(self, *profiles):
        self.server = self.start(COMMAND, "serve", "--listen", "127.0.0.1:0", *profiles)
        self.port = int(re.fullmatch(r"comptrace: serving http://127.0.0.1:(\d+)/\n", self.server.stderr.readline())[1])

    def ask(self, path, method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        self.addCleanup(connection.close)
        connection.request(method, path)
        return connection

    def get(self, path, status=200, method="GET"):
        response = self.ask(path, method).getresponse()
        self.assertEqual(response.status, status)
        return response.read()

    def wait_until_it_waits(self):
        """Requests are handled in order of arrival, and each takes at most two turns."""
        for _ in range(3):
            self.get("/metrics")

    def change_during(self, action):
        """Ends the server."""
        waiting = self.ask("/profile.json?seconds=300")
        self.wait_until_it_waits()
        action()
        self.server.terminate()  # ends the wait
        return json.load(waiting.getresponse())

    def assert_intervals_join(self, paths):
        metas = [self.load(path)["meta"] for path in paths]
        self.assertEqual([meta["start_unix_ns"] for meta in metas[1:]], [meta["start_unix_ns"] + meta["duration_ns"] for meta in metas[:-1]])
        self.assertEqual({meta["start_unix_ns"] % 1024 for meta in metas}, {0})
