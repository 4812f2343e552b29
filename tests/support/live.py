"""A service with a live file, and a server for it."""

import http.client
import re

from support import COMMAND, LIBRARY, PROGRAMS, Case


class LiveCase(Case):
    def start_service(self, live="web.live", **options):
        env = {f"COMPTRACE_{name.upper()}": str(value) for name, value in {"live": live, **options}.items()}
        self.service = self.start(PROGRAMS / "service", env={"LD_PRELOAD": str(LIBRARY), **env})
        self.work(0)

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
