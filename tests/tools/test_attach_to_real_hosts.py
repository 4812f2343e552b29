"""`comptrace attach` on nginx, node and a JVM. `make soak-attach` does it a thousand times."""

import unittest

from attaching import AttachCase, needs_ptrace
from real_hosts import REAL_HOSTS
from support import total


@needs_ptrace
class AttachToRealHosts(AttachCase):
    def frames_of(self, name):
        """Attaches twice, and returns the frames of the second profile."""
        if name not in REAL_HOSTS:
            raise unittest.SkipTest(f"needs {name}")
        host = REAL_HOSTS[name](self)
        for _ in range(2):
            with self.attached(host.pid, "--live", "live", workers=host.workers) as profile:
                self.await_true(lambda: total(self.report("live"), "calls") > 20)
            (self.folder / "live").unlink()
        host.assert_unharmed()
        self.programs = {site["program"] for site in profile["sites"]}
        return profile["frames"]

    def test_nginx_and_its_workers(self):
        self.assertIn("ngx_http_output_filter", {frame.get("function") for frame in self.frames_of("nginx")})
        self.assertEqual(self.programs, {"nginx"})

    def test_node(self):
        self.assertTrue(any("node::" in frame.get("function", "") for frame in self.frames_of("node")))

    def test_javas_lines(self):
        self.assertIn(("java", "Packer.java", 14),
                      {(frame.get("language"), frame.get("file"), frame.get("line")) for frame in self.frames_of("java")
                       if frame.get("function") == "Packer.pack"})
