"""Debug files from a server, through elfutils' client."""

import http.server
import os
import shutil
import signal
import threading
from pathlib import Path

from support import COMMAND, functions
from test_names import C_SOURCE, NamesCase


class Debuginfod(NamesCase):
    def serve(self, files, stall=False):
        """A server on this machine. `files` has a path for each build ID. One that stalls sends half."""
        self.requests, self.was_asked, released = [], threading.Event(), threading.Event()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(handler):
                identity = handler.path.split("/")[2]
                self.requests.append(identity)
                self.was_asked.set()
                if identity not in files:
                    return handler.send_error(404)
                content = Path(files[identity]).read_bytes()
                handler.send_response(200)
                handler.send_header("Content-Length", str(len(content)))
                handler.end_headers()
                handler.wfile.write(content[:len(content) // 2] if stall else content)
                if stall:
                    released.wait()

            def log_message(*_):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        for step in self.server.server_close, self.server.shutdown, released.set:
            self.addCleanup(step)
        return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{self.server.server_port}", "no_proxy": "*",
                "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")}

    def stripped(self):
        """Returns the build ID. The build with names is `whole`."""
        self.build()
        shutil.copy(self.folder / "app", self.folder / "whole")
        self.call("strip", "app")
        self.capture()
        return self.load("raw.json")["modules"][0]["build_id"]

    def named(self, env):
        self.result = self.comptrace("report", "--format", "json", "-o", "named.json", "raw.json", env=env)
        return self.load("named.json")

    def test_a_file_is_fetched_once_and_needs_no_binary(self):
        identity = self.stripped()
        env = self.serve({identity: self.folder / "whole"})
        self.assert_named(self.profile("./app", env=env))
        self.assertIn("fetched the debug file of app", self.result.stderr)
        (self.folder / "app").unlink()
        self.assert_named(self.named(env))
        self.assertEqual((self.result.stderr, self.requests.count(identity)), ("", 1))

    def test_no_server_is_asked_for_what_is_here(self):
        identity = self.stripped()
        os.replace(self.folder / "whole", self.folder / "app")
        self.assert_named(self.named(self.serve({})))
        self.assertNotIn(identity, self.requests)

    def test_another_build_from_a_server_lends_no_names(self):
        identity = self.stripped()
        self.build(source=C_SOURCE.replace("outer", "other"))
        profile = self.named(self.serve({identity: (self.folder / "app").rename(self.folder / "other")}))
        self.assertIn(identity, self.requests)
        self.assertEqual(functions(profile, profile["sites"][0])[:2], [None, None])

    def test_the_part_that_debug_files_share_is_fetched_too(self):
        self.build()
        shutil.copy(self.folder / "app", self.folder / "twin")
        self.call("dwz", "-m", "shared", "-M", "/nowhere/shared.debug", "app", "twin")
        self.capture()
        shared = self.call("readelf", "-n", "shared").stdout.split("Build ID:")[1].split()[0]
        self.assert_named(self.named(self.serve({shared: self.folder / "shared"})))
        self.assertIn(shared, self.requests)

    def test_a_stalled_server_shows_progress_and_is_given_up(self):
        identity = self.stripped()
        profile = self.named({**self.serve({identity: self.folder / "whole"}, stall=True), "DEBUGINFOD_MAXTIME": "1"})
        self.assertRegex(self.result.stderr, r"(?s)fetching the debug file of app: .* MiB\n.*stopped asking debuginfod after 1 s")
        self.assertEqual(self.requests, [identity])
        self.assertEqual(functions(profile, profile["sites"][0])[:2], [None, None])
        # Running out of time is not remembered as a missing file.
        self.assert_named(self.named(self.serve({identity: self.folder / "whole"})))

    def test_an_interrupted_download_still_saves_the_profile(self):
        env = self.serve({self.stripped(): self.folder / "whole"}, stall=True)
        run = self.start(COMMAND, "run", "--", "./app", env={**env, "DEBUGINFOD_MAXTIME": "150"})
        self.assertTrue(self.was_asked.wait(100))
        run.send_signal(signal.SIGINT)
        self.assertIn("stopped asking debuginfod: interrupted", run.communicate(timeout=100)[1])
        self.assertEqual(len(self.load()["sites"]), 1)

    def test_a_server_that_is_down_is_told_of_once(self):
        self.stripped()
        env = self.serve({})
        self.server.shutdown()
        self.server.server_close()
        self.named(env)
        self.assertEqual(self.result.stderr, "comptrace: stopped asking debuginfod: Connection refused\n")
