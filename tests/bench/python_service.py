"""A web service from Python's own library, which answers with JSON under gzip. Its argument is a Unix socket."""

import gzip
import http.server
import json
import random
import socketserver
import sys
import zlib


class Orders(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        rng = random.Random(zlib.crc32(self.path.encode()))
        orders = [{"id": rng.randrange(10**9), "status": rng.choice(("paid", "shipped", "refunded")), "cents": rng.randrange(10**5)}
                  for _ in range(int(2 ** rng.uniform(2, 9)))]
        body = gzip.compress(json.dumps(orders).encode(), 6)
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


socketserver.ThreadingUnixStreamServer(sys.argv[1], Orders).serve_forever()
