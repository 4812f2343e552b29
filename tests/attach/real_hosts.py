"""nginx, Python, node and a JVM, each kept busy compressing and checking the result."""

import gzip
import http.client
import shutil
import signal
import socket
import sys
import threading

from attaching import children
from support import log_text

PYTHON = """
import bz2, sys, threading, zlib
data, running = b"GET /item 200 " * 500, True
def pack():
    while running:
        assert zlib.decompress(zlib.compress(data)) == data == bz2.decompress(bz2.compress(data, 1))
threads = [threading.Thread(target=pack) for _ in range(2)]
[thread.start() for thread in threads]
print("ready", flush=True)
sys.stdin.read()
running = False
[thread.join() for thread in threads]
print("unharmed")
"""

NODE = """
const zlib = require("zlib"), assert = require("assert"), data = Buffer.from("GET /item 200 ".repeat(500));
let running = true;
(function pack() {
    assert(zlib.inflateSync(zlib.deflateSync(data)).equals(data));
    zlib.gzip(data, (error, packed) => {
        assert(zlib.gunzipSync(packed).equals(data));
        running ? pack() : console.log("unharmed");
    });
})();
process.stdin.on("end", () => running = false).resume();
console.log("ready");
"""

JAVA = """
import java.io.*;
import java.util.*;
import java.util.zip.*;

public class Packer {
    static volatile boolean running = true;

    static void pack() {
        byte[] data = "GET /item 200 ".repeat(500).getBytes();
        try {
            while (running) {
                var packed = new ByteArrayOutputStream();
                try (var stream = new GZIPOutputStream(packed)) { stream.write(data); }
                try (var stream = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
                    if (!Arrays.equals(stream.readAllBytes(), data)) throw new IOException("other bytes");
                }
            }
        } catch (IOException error) { throw new UncheckedIOException(error); }
    }

    public static void main(String[] words) throws Exception {
        var threads = List.of(new Thread(Packer::pack), new Thread(Packer::pack));
        threads.forEach(Thread::start);
        System.out.println("ready");
        System.in.read();
        running = false;
        for (var thread : threads) thread.join();
        System.out.println("unharmed");
    }
}
"""

NGINX = """
daemon off; worker_processes 2; pid nginx.pid; error_log stderr warn;
events {{}}
http {{
    access_log off; gzip on; gzip_types *;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; root .; }}
}}
"""


class Program:
    """One that says "ready", and "unharmed" at the end of its input."""

    def __init__(self, case, *command, **arguments):
        self.case, self.process = case, case.host(*command, **arguments)
        self.pid, self.workers = self.process.pid, []

    def assert_unharmed(self):
        self.case.assert_unharmed(self.process)


def python(case):
    (case.folder / "packer.py").write_text(PYTHON)
    return Program(case, sys.executable, "packer.py")


def node(case):
    return Program(case, "node", "-e", NODE)


def java(case):
    if not (case.folder / "Packer.class").exists():
        (case.folder / "Packer.java").write_text(JAVA)
        case.call("javac", "-J-XX:TieredStopAtLevel=1", "Packer.java")
    return Program(case, "java", "-Xmx64m", "Packer")


class Nginx:
    def __init__(self, case):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.case, self.page, self.errors, self.is_running = case, log_text(20000, 1), [], True
        (case.folder / "page").write_bytes(self.page)
        (case.folder / "nginx.conf").write_text(NGINX.format(port=self.port))
        self.process = case.start(program("nginx"), "-p", str(case.folder), "-c", "nginx.conf", "-e", "stderr")
        self.pid = self.process.pid
        case.await_true(lambda: len(children(self.pid)) == 2, self.process)
        self.workers = children(self.pid)
        self.client = threading.Thread(target=self.fetch_pages, daemon=True)
        self.client.start()

    def fetch_pages(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            while self.is_running:
                connection.request("GET", "/page", headers={"Accept-Encoding": "gzip"})
                assert gzip.decompress(connection.getresponse().read()) == self.page
        except Exception as error:
            self.errors.append(error)
        connection.close()

    def assert_unharmed(self):
        self.is_running = False
        self.client.join()
        self.case.assertEqual((self.errors, children(self.pid)), ([], self.workers))
        self.process.send_signal(signal.SIGQUIT)
        self.case.assertEqual((*self.process.communicate(timeout=120), self.process.returncode), ("", "", 0))


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin")


# Those that are installed.
REAL_HOSTS = {name: start for name, start, needs in (("nginx", Nginx, "nginx"), ("python", python, sys.executable),
                                                     ("node", node, "node"), ("java", java, "javac")) if program(needs)}
