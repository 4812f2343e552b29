"""Headless Chromium, through as much of the WebDriver protocol as the tests need."""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import urllib.error
import urllib.request

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER, ESCAPE = "\ue007", "\ue00c"
TAB, SHIFT, LEFT, UP, RIGHT, DOWN = "\ue004", "\ue008", "\ue012", "\ue013", "\ue014", "\ue015"
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,1000",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


class Browser:
    def __init__(self, add_cleanup):
        home = tempfile.mkdtemp()
        add_cleanup(shutil.rmtree, home, ignore_errors=True)
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True,
                                       env={**os.environ, "HOME": home, "TMPDIR": home}, start_new_session=True)
        add_cleanup(self.end)
        port = next(found[1] for line in self.driver.stdout if (found := re.search(r"successfully on port (\d+)", line)))
        self.url = f"http://127.0.0.1:{port}/session"
        options = {"binary": shutil.which("chromium"), "args": FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}, "timeouts": {"script": 200_000}}
        self.url += "/" + self.ask("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def end(self):
        os.killpg(self.driver.pid, signal.SIGKILL)
        self.driver.wait()
        self.driver.stdout.close()

    def ask(self, path, **body):
        try:
            with fetch(self.url + path, json.dumps(body).encode(), timeout=300) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def devtools(self, command, **parameters):
        return self.ask("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, path):
        self.ask("/url", url=path.as_uri())

    def run(self, script, *arguments):
        return self.ask("/execute/sync", script=script, args=arguments)

    def console(self):
        """What was logged since the last call, including exceptions and what the page's policy refused."""
        return [entry["message"] for entry in self.ask("/se/log", type="browser")]

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)

    def find(self, selector, text=None):
        found = self.run("""const node = [...document.querySelectorAll(arguments[0])]
                                .find(node => arguments[1] === null || node.textContent.includes(arguments[1]));
                            node?.scrollIntoView({ block: 'center' });
                            return node;""", selector, text)
        assert found, f"no {selector} with {text}"
        return found

    def click(self, selector, text=None):
        self.ask(f"/element/{self.find(selector, text)[ELEMENT]}/click")

    def type(self, selector, keys, text=None):
        self.ask(f"/element/{self.find(selector, text)[ELEMENT]}/value", text=keys)

    def hover(self, selector, text=None):
        move = {"type": "pointerMove", "origin": self.find(selector, text), "x": 0, "y": 0}
        self.ask("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": [move]}])

    def use_scheme(self, scheme):
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def use_screen(self, width, height):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def press(self, *keys):
        """On whatever has the focus. A key of several characters is a chord, such as SHIFT + TAB."""
        actions = [{"type": kind, "value": key} for chord in keys for kind, order in (("keyDown", chord), ("keyUp", chord[::-1])) for key in order]
        self.ask("/actions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def screenshot(self, path, **options):
        path.write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot", **options)["data"]))
