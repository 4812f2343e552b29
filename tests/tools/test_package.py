"""The Debian package: checked, unpacked, and installed into a folder. `make test-deb` has it in a whole system."""

import gzip
import re

from attaching import BUSY, AttachCase, mappings, needs_ptrace
from support import BUILD, CC, PROGRAMS, Case, functions, needs_root, total
from test_examples import StageCase
from test_install import CONSUMER


def package():
    only, = BUILD.glob("*.deb")
    return only


class Lintian(Case):
    def test_no_error_no_warning_and_no_needless_override(self):
        found = self.call("lintian", "--allow-root", "--display-info", package()).stdout
        self.assertEqual(re.findall(r"(?m)^[EW]: .*|.*-override .*", found), [])


class Unpacked(AttachCase):
    def setUp(self):
        super().setUp()
        self.root = self.folder / "unpacked"
        self.call("dpkg-deb", "-x", package(), self.root)
        self.command = self.root / "usr/bin/comptrace"

    def assert_has_the_services_calls(self, profile):
        self.assertEqual((total(profile, "calls"), profile["meta"]["notes"]), (12, []))
        self.assertEqual({functions(profile, site)[0] for site in profile["sites"]}, {"render_page", "write_row"})

    def test_the_command_finds_its_libraries(self):
        for patch in "01":
            self.call(self.command, "run", "--patch", patch, "--", PROGRAMS / "service", input="8\n")
            self.assert_has_the_services_calls(self.load())
        self.assertIn(f"{self.root}/usr/lib/comptrace-run.d/", self.call(self.command, "run", "--", "printenv", "LD_PRELOAD").stdout)
        self.call(self.command, "record", "--", PROGRAMS / "service", input="8\n")
        self.call(self.command, "replay", "--speed", "0", "comptrace.rec")
        self.assert_has_the_services_calls(self.report("comptrace.rec"))

    @needs_ptrace
    def test_it_attaches(self):
        host = self.host(BUSY)
        attach = self.start(self.command, "attach", str(host.pid))
        self.await_attached([host.pid], attach)
        self.assertIn(f"{self.root}/usr/lib/libcomptrace-patch.so", "".join(mappings(host.pid)))
        self.ask(host, 7)
        profile = self.finish_attach(attach)
        self.assertEqual((total(profile, "calls"), profile["meta"]["notes"]), (7, []))
        self.assertEqual({functions(profile, site)[0] for site in profile["sites"]}, {"zstd_round_trip"})
        self.assert_unharmed(host)

    def test_programs_link_with_the_stripped_libraries(self):
        (self.folder / "consumer.c").write_text(CONSUMER)
        for name, codec in ("comptrace", "-lzstd"), ("comptrace-static", "-l:libzstd.a"):
            self.call(*CC, "consumer.c", *self.flags(name, "--define-prefix", path=self.root / "usr/lib/pkgconfig"), codec)
            self.call("./a.out", env={"COMPTRACE_OUTPUT": f"{name}.json", "LD_LIBRARY_PATH": f"{self.root}/usr/lib"})
            self.assertEqual(total(self.load(f"{name}.json"), "errors"), 1)

    def test_the_man_pages_name_files_that_it_has(self):
        pages = " ".join(gzip.decompress(page.read_bytes()).decode() for page in (self.root / "usr/share/man").glob("*/*"))
        paths = set(re.findall(r"\\fB(/usr/[\w/]*comptrace[\w/@*.-]*)\\fR", pages.replace("\\-", "-")))
        self.assertGreater(len(paths), 10)
        self.assertEqual([path for path in paths if not any(self.root.glob(path[1:]))], [])

    def test_the_units_pass_verification(self):
        units = self.root / "usr/lib/systemd/system"
        (units / "web.service").write_text("[Service]\nExecStart=/usr/bin/comptrace --version\n")
        (units / "web.service.d").mkdir()
        (units / "web.service.d/comptrace.conf").write_bytes((self.root / "usr/share/comptrace/preload.conf").read_bytes())
        for name in "sysinit", "basic", "multi-user":
            (units / f"{name}.target").write_text("[Unit]\n")
        names = "web.service", "comptrace-save@web.service", "comptrace-serve@web.service"
        result = self.call("systemd-analyze", "verify", f"--root={self.root}", *names)
        self.assertEqual(result.stdout + result.stderr, "")


@needs_root
class Units(StageCase):
    def test_their_commands_as_written(self):
        def setting(name, key):
            text = self.call("sh", "-c", f"dpkg-deb --fsys-tarfile {package()} | tar -xO --wildcards '*/{name}'").stdout
            return " ".join(re.findall(rf"(?m)^{key}=(.*)", re.sub("%[iN]", "web", text))).replace("/usr/", "/run/usr/")

        result = self.perform([f"dpkg-deb -x {package()} /run",
                               f"env {setting('preload.conf', 'Environment')} ./service &",
                               f"{setting('comptrace-serve@.service', 'ExecStart')} &",
                               "curl --silent --fail http://127.0.0.1:9747/metrics",
                               f"{setting('comptrace-save@.service', 'ExecStart')} &",
                               "wait_until test -d /var/lib/comptrace/web",
                               "curl --silent --fail --output /dev/null 'http://127.0.0.1:9747/profile.json?seconds=1'",
                               "kill $! && wait $!",
                               "cat /var/lib/comptrace/web/*.json"])
        self.assertRegex(result.stdout, r'(?s)comptrace_enabled 1.*"service": ?"web".*render_page')


class Removal(Case):
    # It starts a child for each line, and then loads a codec that it has not used yet.
    HOST = """import subprocess, sys, zlib
for line in sys.stdin:
    zlib.compress(line.encode())
    subprocess.run([sys.executable, "-c", "import zlib; zlib.compress(b'child')"], check=True)
    print("done", flush=True)
import bz2
bz2.compress(b"late")
"""

    def dpkg(self, *words):
        self.call("dpkg", f"--root={self.root}", "--log=/dev/null", "--force-depends,not-root,script-chrootless,bad-path", *words)

    def work(self, *hosts):
        for host in hosts:
            print("line", file=host.stdin, flush=True)
            self.assertEqual(host.stdout.readline(), "done\n")

    def test_hosts_outlive_an_upgrade_and_the_removal(self):
        self.root = self.folder / "root"
        (self.root / "var/lib/dpkg").mkdir(parents=True)
        self.dpkg("--install", package())
        unit = {"LD_PRELOAD": f"{self.root}/usr/lib/libcomptrace-patch.so", "COMPTRACE_LIVE": "web.live"}
        hosts = (self.start("/usr/bin/python3", "-c", self.HOST, env=unit),
                 self.start(self.root / "usr/bin/comptrace", "run", "--", "/usr/bin/python3", "-c", self.HOST))
        self.work(*hosts)
        self.dpkg("--install", package())
        self.work(*hosts)
        self.dpkg("--remove", "comptrace")
        self.assertEqual([path for path in self.root.rglob("*comptrace*") if "var" not in path.relative_to(self.root).parts], [])
        self.work(*hosts)

        for host, name in zip(hosts, ("web.live", "comptrace.json")):
            errors = host.communicate("", timeout=60)[1]
            self.assertEqual((host.returncode, errors.count("cannot be preloaded")), (0, 1), errors)
            # The last child ran without the library.
            self.assertEqual({row["codec"]: row["uncompressed_bytes"] for row in self.report(name)["totals"]}, {"zlib": 25, "bzip2": 4})
        self.assertEqual(self.call("/usr/bin/python3", "-c", self.HOST, input="line\n", env=unit).stdout, "done\n")
