"""A real web server under load, watched from outside with Prometheus's and Go's tools."""

import gzip
import json
import re
import socket
import time
import urllib.request

from live import LiveCase
from support import LIBRARY, log_text, total

CONFIGURATION = """daemon off; worker_processes 2; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off; gzip on; gzip_types *; gzip_comp_level {level};
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {{ listen 127.0.0.1:{port}; root .; }}
}}"""
PAGE_SIZE = 20000


class Nginx(LiveCase):
    def start_nginx(self, level=1, live="web.live", enabled="0"):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (self.folder / "nginx.conf").write_text(CONFIGURATION.format(port=port, level=level))
        (self.folder / "page").write_bytes(log_text(PAGE_SIZE, 1))
        nginx = self.start("/usr/sbin/nginx", "-e", "stderr", "-p", self.folder, "-c", "nginx.conf",
                           env={"LD_PRELOAD": str(LIBRARY), "COMPTRACE_LIVE": live, "COMPTRACE_ENABLED": enabled})
        while nginx.poll() is None:
            try:
                socket.create_connection(("127.0.0.1", port)).close()
                return f"http://127.0.0.1:{port}/page"
            except ConnectionRefusedError:
                time.sleep(0.05)
        self.fail(nginx.communicate()[1])

    def test_it_is_switched_on_scraped_and_switched_off_under_load(self):
        url = self.start_nginx()
        self.start_server("web.live")
        wrk = self.start("wrk", "-t1", "-c8", "-d600s", "--timeout", "60s", "-H", "Accept-Encoding: gzip", url)
        self.assertEqual(json.loads(self.get("/profile.json?seconds=0.5"))["totals"], [])
        self.ctl("enable")
        top = self.call("go", "tool", "pprof", "-top", "-symbolize=none", "-sample_index=calls",
                        f"http://127.0.0.1:{self.port}/debug/pprof/compression?seconds=2", env={"PPROF_TMPDIR": str(self.folder), "no_proxy": "127.0.0.1"}).stdout
        self.assertRegex(top, r"(?s)of [1-9]\d* total.*nginx")
        metrics = self.get("/metrics").decode()
        self.assertRegex(metrics, r'comptrace_calls_total{codec="zlib",direction="compress"} [1-9]')
        self.assertEqual(self.call("promtool", "check", "metrics", input=metrics).stderr, "")
        page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(urllib.request.Request(url, headers={"Accept-Encoding": "gzip"})).read()
        self.assertEqual(gzip.decompress(page), log_text(PAGE_SIZE, 1))
        self.ctl("disable")
        self.get("/profile.json?seconds=1")  # for the calls that had begun
        self.assertEqual(json.loads(self.get("/profile.json?seconds=0.5"))["totals"], [])
        wrk.send_signal(2)
        summary = wrk.communicate(timeout=60)[0]
        self.assertNotRegex(summary, "Socket errors|Non-2xx")
        profile = self.report("web.live")
        self.assertLess(total(profile, "uncompressed_bytes") / PAGE_SIZE, int(re.search(r"(\d+) requests in", summary)[1]))
        self.assertEqual(profile["findings"][0]["kind"], "repeated-input")

    def test_diff_shows_two_levels_as_one_row_though_the_runs_differ_in_length(self):
        for level, requests in (1, 60), (6, 40):
            request = urllib.request.Request(self.start_nginx(level, f"level-{level}", "1"), headers={"Accept-Encoding": "gzip"})
            for _ in range(requests):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()
        row, = json.loads(self.comptrace("diff", "--format", "json", "level-1", "level-6").stdout)["sites"]
        self.assertEqual((row["old_algorithm"], row["new_algorithm"], row["ns_per_byte"]["unproven"]), ("zlib:1", "zlib:6", "needs repeats"))
        self.assertEqual((row["uncompressed_bytes"]["old"], row["uncompressed_bytes"]["new"]), (60 * PAGE_SIZE, 40 * PAGE_SIZE))
        for sides, status in ((6, 1), 1), ((1, 6), 0):
            self.comptrace("diff", "--fail-above", "5", "--judge", "per-byte", *(f"level-{level}" for level in sides), status=status)

    def test_pprof_reads_the_url_with_the_totals_of_the_json(self):
        self.start_service()
        self.work(100)
        self.start_server("web.live")
        top = self.call("go", "tool", "pprof", "-top", "-symbolize=none", "-sample_index=uncompressed_bytes", "-unit=B",
                        f"http://127.0.0.1:{self.port}/debug/pprof/compression", env={"PPROF_TMPDIR": str(self.folder), "no_proxy": "127.0.0.1"}).stdout
        self.assertIn(f"of {total(json.loads(self.get('/profile.json')), 'uncompressed_bytes')}B total", top)
