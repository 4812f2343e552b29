"""What the tests of `scan` share: services that know their true CPU time, and how to build them."""

import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import COMMAND, ROOT, Case, functions

GO_PACKAGES = Path("/usr/share/gocode")
CRATES = Path("/usr/share/cargo/registry")
TOLERANCE = 0.06


@functools.cache
def refusal():
    """What `scan` says if this kernel refuses it, or None. Any other failure is left to the tests."""
    with tempfile.TemporaryDirectory() as folder:
        errors = subprocess.run([COMMAND, "scan", "--", "true"], cwd=folder, capture_output=True, text=True).stderr
    return errors if any(cause in errors for cause in ("perf_event_paranoid", "seccomp", "CONFIG_PERF_EVENTS")) else None


def cpu_ns(profile, under=None, **properties):
    return sum(site["cpu_ns"] for site in profile["sites"] if properties.items() <= site.items()
               and (not under or under in functions(profile, site)))


def build_go(output, *flags, files=("service.go",), go="go"):
    if not shutil.which(go):
        raise unittest.SkipTest("needs go")
    subprocess.run([go, "build", "-o", output, "-ldflags=-s -w", *flags, *files], cwd=ROOT / "tests/scan/go", check=True,
                   env={**os.environ, "GO111MODULE": "off", "GOPATH": str(GO_PACKAGES), "GOCACHE": str(output.parent / "go-cache")})
    return output


def build_rust(output, *flags, with_snap=False):
    """From Debian's sources of the crates, with the features that are their defaults."""
    crates = {"adler": (), "cfg-if": (), "crc32fast": ("std",), "miniz_oxide": ("with-alloc",),
              "flate2": ("rust_backend", "miniz_oxide"), **({"snap": ()} if with_snap else {})}
    if not shutil.which("rustc") or not all(any(CRATES.glob(f"{crate}-[0-9]*")) for crate in crates):
        raise unittest.SkipTest("needs rustc and Debian's crates")
    rustc = ["env", "-u", "MAKEFLAGS", "rustc", "-O", "--cap-lints=allow", "-L", output.parent]
    for crate, features in crates.items():
        name, source = crate.replace("-", "_"), max(CRATES.glob(f"{crate}-[0-9]*"))
        environment = {**os.environ, "OUT_DIR": str(output.parent)}
        if crate == "snap":
            subprocess.run([*rustc, "--edition=2018", "-o", output.parent / "tables", source / "build.rs"], check=True)
            subprocess.run([output.parent / "tables"], env=environment, check=True, stdout=subprocess.DEVNULL)
        subprocess.run([*rustc, *flags, "--crate-type=rlib", "--edition=" + ("2015" if crate == "crc32fast" else "2018"),
                        "--crate-name", name, "--out-dir", output.parent, source / "src/lib.rs",
                        *(f'--cfg=feature="{feature}"' for feature in features), "--cfg=crc32fast_stdarchx86"], env=environment, check=True)
        rustc += ["--extern", f"{name}={output.parent}/lib{name}.rlib"]
    subprocess.run([*rustc, *flags, "--edition=2018", *["--cfg=snap"] * with_snap, "-o", output, ROOT / "tests/scan/rust/service.rs"], check=True)
    return output


class Scanning(Case):
    def setUp(self):
        if refusal():
            self.skipTest(refusal())
        super().setUp()

    def serve(self, *command, **arguments):
        service = self.start(*command, **arguments)
        self.assertTrue(service.stdout.readline())
        return service

    @staticmethod
    def ask(service, line=""):
        """Its nanoseconds so far: compressing, decompressing, and in all."""
        print(line, file=service.stdin, flush=True)
        return [int(word) for word in service.stdout.readline().split()]

    def scan(self, *words, **arguments):
        self.summary = " ".join(self.comptrace("scan", *words, **arguments).stderr.split())
        return self.load()

    def assert_finds_true_shares(self, *command, seconds, codec="zlib", callers=(None, None)):
        service = self.serve(*command)
        before = self.ask(service)
        profile = self.scan("--pid", str(service.pid), "--duration", str(seconds))
        *spent, whole = (now - then for now, then in zip(self.ask(service), before))
        self.end(service)
        for direction, truth, caller in zip(("compress", "decompress"), spent, callers):
            share = cpu_ns(profile, caller, codec=codec, direction=direction) / profile["meta"]["cpu_ns"]
            print(f"{Path(command[0]).name} {command[1]} {direction}: {share:.3f} of the CPU time, and in truth {truth / whole:.3f}")
            self.assertGreater(share, 0, self.summary)
            self.assertAlmostEqual(share, truth / whole, delta=TOLERANCE, msg=self.summary)
        return profile
