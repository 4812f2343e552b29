"""The live page of `serve`, left open while the service works, and while it and the server come and go."""

import gzip
import re
import signal
import socket
import time

from browser import ENTER, LEFT, fetch
from live import LiveCase
from page_case import MARKUP, PageCase
from support import COMMAND, ROOT

PROXY = """daemon off; master_process off; pid nginx.pid; error_log /dev/null;
events {{}}
http {{
    access_log off; client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        location = /tools/web {{ proxy_pass http://127.0.0.1:{server}/; }}
        location /tools/web/ {{ proxy_pass http://127.0.0.1:{server}/; }}
    }}
}}"""
CALLS, CALLS_IN_ALL = "[data-measure=calls]", ".codec-totals tbody td:nth-child(3)"


class LiveInChromium(PageCase, LiveCase):
    def open(self, live="web.live"):
        self.start_server(live)
        self.browser.ask("/url", url=f"http://127.0.0.1:{self.port}/")

    def assert_sound(self):
        super().assert_sound()
        self.assertNotRegex(self.text("#charts, #busy-sites td.number"), r"-\d")
        self.assertNotRegex(self.browser.run("return [...document.querySelectorAll('.rate')].map(line => line.getAttribute('d')).join()"), r"-|NaN|V(?!1000\.0)\d{4}")

    def test_it_shows_rates_and_keeps_the_view_while_it_updates(self):
        self.start_service(MARKUP)
        self.work(1000)  # before the server, so in the totals alone
        self.open(MARKUP)
        self.assertEqual(self.text("h1").split(" on ")[0], f"comptrace {MARKUP}")
        self.work(400)
        self.wait_for(CALLS_IN_ALL, "1,400")
        self.browser.click("#pause")
        seconds = int(re.fullmatch(r"over the last (\d+) s", self.text("#stretch"))[1])
        for selector, calls in (f"{CALLS} .rate-now", 600), (f"{CALLS} dl div:last-child dd", 400), ("#busy-sites tbody td:nth-child(3)", 200):
            rates = [float(text.removesuffix("/s")) for text in self.browser.texts(selector)]
            self.assertAlmostEqual(calls / min(rates), seconds, delta=0.6)
        self.assertRegex(self.text("#busy-sites thead"), r"mean of \d+ s")
        self.assertRegex(self.text("[data-measure=cpu] .rate-now"), r"^[\d.]*[1-9][\d.]*%")
        self.assertRegex(self.text("#status"), "^Paused")
        self.assertRegex(self.text(".live-findings"), r"(?s)context-churn: saves up to [\d.]+ [mµ]s.*write_row")
        self.browser.click("#pause")

        self.browser.use_screen(1280, 500)
        self.browser.click("#windows button", "15 min")
        self.browser.click("#orders button", "Calls")
        self.browser.type("#find", "service.c")
        self.browser.type("#busy-sites .opener", ENTER, "write_row")
        self.browser.run("getSelection().selectAllChildren(document.querySelector('.live-findings code'))")
        view = """return [location.hash, document.activeElement.textContent, document.activeElement.getBoundingClientRect().top, String(getSelection()),
                          document.getElementById('find').value, document.querySelectorAll('.row-details').length, history.length]"""
        before = self.browser.run(view)
        self.work(600)
        self.wait_for(CALLS_IN_ALL, "2,000")
        self.assertEqual((self.browser.run(view), before[3]), (before, "write_row"))

        self.browser.run("const figure = document.querySelector(arguments[0]).firstChild; getSelection().setBaseAndExtent(figure, 0, figure, figure.length)", CALLS_IN_ALL)
        selected = int(self.browser.run(view)[3].replace(",", ""))
        self.work(2)
        self.wait_for(CALLS_IN_ALL, "2,002")
        self.assertIn(int(self.browser.run(view)[3].replace(",", "")) - selected, (1, 2))

        self.browser.ask("/refresh")
        self.assertEqual(self.browser.run(view)[4:6], ["service.c", 1])
        self.assertEqual(self.browser.texts("[aria-pressed=true]"), ["15 min", "Calls"])
        self.assertRegex(self.text("#busy-sites .opener"), r"^render_page service.c:\d+ ← mainzstd level 1 compress · service\nwrite_row")
        self.browser.type(f"{CALLS} .chart-area", LEFT)
        self.assertRegex(self.text("#stretch"), r"^as they were at \d\d:")
        self.browser.type("#find", "x")
        self.assertIn("matches the search", self.text("#busy-sites"))
        self.browser.ask("/back")
        self.assert_sound()
        self.assert_fits_a_phone_in_both_schemes()

    def test_the_service_goes_away_and_comes_back(self):
        self.start_service()
        self.open()
        self.assertRegex(self.text("#total-parts"), "No call of a codec has been counted.*comptrace doctor")
        self.work(100)
        # The events appear on the screen, above the focus.
        self.browser.use_screen(1280, 600)
        self.browser.run("document.querySelector('#orders button').focus(); scrollTo(0, 60)")
        place = "return document.activeElement.getBoundingClientRect().top"
        before = self.browser.run(place)
        self.service.communicate()
        self.wait_for("#status", "The service has exited")
        self.start_service()
        self.ctl("reset")
        self.wait_for("#events", "(?s)(?=.*service started)(?=.*were reset)")
        self.assertAlmostEqual(self.browser.run(place), before, delta=3)
        self.ctl("disable")
        self.wait_for("#status", "switched off.*comptrace ctl web.live enable")
        self.assertEqual(self.text(f"{CALLS} .rate-now"), "–")
        (self.folder / "web.live").unlink()
        self.wait_for("#status", "web.live is gone")
        self.assertIn("as they were at", self.text("#since"))
        self.start_service()
        self.wait_for("#status", "^Live.*is back")
        self.work(40)
        self.wait_for(CALLS_IN_ALL, "(?m)^40$")
        self.assertRegex(self.text(f"{CALLS} .rate-now"), r"^[1-9][\d.]*/s")
        self.assert_sound()

    def test_the_totals_read_as_in_the_text(self):
        (self.folder / "web.live").write_bytes(gzip.decompress((ROOT / "tests/compatibility/formats/live-2.gz").read_bytes()))
        self.open()
        text = " ".join(self.comptrace("report", "web.live").stdout.split())
        rows = self.cells(".codec-totals table")
        self.assertTrue([row for row in rows if row[3] != "0" and row[6] != "–"], "no codec has errors and a ratio")
        for codec, _, *figures in rows:
            self.assertIn(" ".join([codec, *figures]).replace("–", "-"), text.replace("~", ""))

    def start_proxy(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (self.folder / "nginx.conf").write_text(PROXY.format(port=port, server=self.port))
        proxy = self.start("/usr/sbin/nginx", "-e", "stderr", "-p", self.folder, "-c", "nginx.conf")
        while proxy.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    return proxy, f"http://127.0.0.1:{port}/tools/web"
            time.sleep(0.05)
        self.fail(proxy.communicate()[1])

    def test_behind_a_proxy_the_server_hangs_goes_away_and_comes_back(self):
        self.start_service()
        self.start_server("web.live")
        proxy, address = self.start_proxy()
        self.work(100)
        self.browser.ask("/url", url=address)
        links = self.browser.run("return [...document.querySelectorAll('nav a')].map(link => link.href)")
        self.assertEqual(links, [f"{address}/{route}" for route in ("report", "report?seconds=10", "profile.json", "debug/pprof/compression", "metrics")])
        self.assertEqual({fetch(link).status for link in links if "?" not in link}, {200})
        self.wait_for("#busy-sites", "render_page")
        self.server.send_signal(signal.SIGSTOP)
        self.wait_for("#status", "^DisconnectedThe server does not answer")
        self.assertEqual(self.text(f"{CALLS} .rate-now"), "–")
        self.end(self.server)
        self.wait_for("#status", r"The server is gone.*status 502")
        self.work(1000)
        self.start(COMMAND, "serve", "--listen", f"127.0.0.1:{self.port}", "web.live")
        self.wait_for("#status", "^Live.*The server restarted")
        # What was done in between is in the totals, and in no rate. The earlier rates stay.
        self.assertRegex(self.text(CALLS_IN_ALL), "1,100")
        self.assertIn(self.text(f"{CALLS} .rate-now"), ("–", "0/s"))
        self.assertIn("render_page", self.text("#busy-sites"))
        self.assert_sound()
        self.browser.click("nav a", "Full report")
        self.wait_for(".flame", "render_page")
        self.browser.ask("/back")
        self.end(proxy)
        self.wait_for("#status", "The server is gone: comptrace serve has stopped")
        self.browser.ask("/url", url="about:blank")
        self.assertEqual([line for line in self.browser.console() if "Failed to load resource" not in line], [])
