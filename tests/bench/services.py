"""Real servers, and a client for them."""

import contextlib
import http.client
import socket
import subprocess
import sys
import time
from pathlib import Path

from measure import BARE, SCRATCH

BROTLI_MODULE = "/usr/lib/nginx/modules/ngx_http_brotli_filter_module.so"
ADDRESS = SCRATCH / "service.socket"
PYTHON_SERVICE = sys.executable, Path(__file__).with_name("python_service.py"), ADDRESS


def nginx_command(codec, level):
    module = f"load_module {BROTLI_MODULE};" if codec == "brotli" else ""
    name = "brotli" if module else "gzip"
    temporary = " ".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (SCRATCH / "nginx.conf").write_text(f"""{module} daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {name} on; {name}_types *; {name}_comp_level {level}; {temporary} keepalive_requests 1000000000;
                server {{ listen unix:{ADDRESS}; root /usr/include; }} }}""")
    return "/usr/sbin/nginx", "-e", "stderr", "-p", SCRATCH, "-c", "nginx.conf"


def pages():
    """600 of the machine's C headers, which are text of many sizes."""
    paths = [path for path in sorted(Path("/usr/include").rglob("*.h")) if path.stat().st_size > 4000][:600]
    return [f"/{path.relative_to('/usr/include')}" for path in paths]


@contextlib.contextmanager
def serving(*command, encoding="gzip", env=BARE):
    """Gives the server's process, and a function that fetches a page from it."""
    ADDRESS.unlink(missing_ok=True)
    server = subprocess.Popen(list(map(str, command)), env=env, cwd=SCRATCH, stderr=subprocess.DEVNULL)
    client = http.client.HTTPConnection("localhost")

    def fetch(page):
        client.request("GET", page, headers={"Accept-Encoding": encoding})
        response = client.getresponse()
        assert response.read() and response.getheader("Content-Encoding") == encoding

    try:
        client.sock = socket.socket(socket.AF_UNIX)
        while client.sock.connect_ex(str(ADDRESS)):
            assert server.poll() is None, "the server did not start"
            time.sleep(0.05)
        yield server, fetch
    finally:
        server.terminate()
        server.wait()
