"""The shared libraries that were built here, with other releases of glibc and libunwind."""

import itertools
import os
import platform
import unittest

from attaching import AttachCase, needs_ptrace
from support import BUILD, CC, HOSTS, LIBRARY, ROOT, Case, functions, total

RELEASES = BUILD / "releases"
CODECS = RELEASES / "codecs"
SOURCES = ROOT / "tests/tools/releases"
LIBRARIES = LIBRARY, BUILD / "libcomptrace-patch.so"
LIBUNWINDS = [RELEASES / f"libunwind-1.{minor}/lib" for minor in (3, 5, 6, 7, 8)]

needs_releases = unittest.skipUnless((RELEASES / "libunwind-1.8.done").exists(), "needs make setup-releases")


class Profiled(AttachCase):
    def exact_profile(self, library, *command, env=None):
        """Runs a host that says how much it compressed, and checks the totals and that all stacks are whole."""
        self.result = self.call(*command, env={
            "LD_PRELOAD": str(library), "COMPTRACE_LIVE": "host.live", "COMPTRACE_MODE": "calls", "COMPTRACE_PERIOD": "1",
            **(env or {})})
        profile = self.report("host.live")
        (self.folder / "host.live").unlink()
        self.assertEqual(self.result.stdout, f"bytes {total(profile, 'uncompressed_bytes')}\n")
        self.assertEqual(self.result.stderr, "")
        self.assert_sites_equal_totals(profile)
        return profile

    def assert_whole_stacks(self, profile, unwinder):
        self.assertEqual({site["unwinder"] for site in profile["sites"]}, {unwinder})
        self.assertEqual([functions(profile, site) for site in profile["sites"] if site.get("stack_cut")], [])
        self.assertTrue(any("main" in functions(profile, site) for site in profile["sites"]))


class WithOlderGlibc:
    """Programs are built for that release, and name its loader."""

    def build(self, output, *inputs):
        root, = (RELEASES / f"glibc-{self.release}").glob("*/sysroot")
        loader, = root.glob("lib64/ld-linux-*")
        self.call(*CC, "-O2", "-g", "-D_GNU_SOURCE", f'-DPLUGIN_DIRECTORY="{self.folder}"', "-o", output,
                  f"--sysroot={root}", "-idirafter", "/usr/include", "-idirafter", f"/usr/include/{platform.machine()}-linux-gnu",
                  f"-I{CODECS}/include", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", f"-L{root}/lib64", f"-L{CODECS}/lib",
                  f"-Wl,--as-needed,--disable-new-dtags,-rpath,{root}/lib64:{CODECS}/lib,--dynamic-linker,{loader}", *inputs)

    def check_host(self, name, *flags, plugins=()):
        libraries = "-pthread", "-ldl", "-lzstd"
        for plugin in plugins:
            if plugin.startswith("frame"):
                os.symlink(BUILD / f"tests/plugins/lib{plugin}.so", self.folder / f"lib{plugin}.so")
            else:
                self.build(f"lib{plugin}.so", "-shared", "-fPIC", ROOT / f"tests/hosts/plugins/{plugin}.c", *libraries)
        self.build("host", ROOT / f"tests/hosts/{name}.c", "-rdynamic", *flags, *libraries)
        return [self.exact_profile(library, "./host", env={"LD_LIBRARY_PATH": str(LIBUNWINDS[-1])}) for library in LIBRARIES]

    def check_whole(self, *host, **arguments):
        for profile in self.check_host(*host, **arguments):
            self.assert_whole_stacks(profile, self.unwinder)

    def test_threads_and_a_child(self):
        self.check_whole("plain")

    def test_descriptors_threads_and_signal_handlers_stay_as_they_were(self):
        self.check_whole("nothing-extra")

    def test_plugins_that_take_turns_at_one_address(self):
        self.check_whole("plugin-reload", plugins=["frame-" + "".join(parts) for parts in
                                                   itertools.product(("large", "small"), ("", "-no-id"))])

    def test_a_codec_that_comes_and_goes_with_a_plugin(self):
        self.check_whole("local-codec", plugins=["user"])

    def test_first_calls_while_the_loader_is_busy(self):
        self.check_whole("loader-busy", plugins=["user", "waiting", "frame-small"])

    def test_calls_in_a_signal_handler(self):
        self.check_host("signal-handler")

    def test_forks_while_the_loaders_lock_is_held(self):
        self.check_host("fork-under-load", "-D_Fork=fork")

    def test_a_plugin_brings_the_first_threads(self):
        self.build("host", SOURCES / "late_threads.c", "-lz", "-ldl")
        self.build("plugin.so", SOURCES / "late_threads.c", "-DPLUGIN", "-shared", "-fPIC", "-lz", "-pthread")
        for library in LIBRARIES:
            profile = self.exact_profile(library, "./host", "./plugin.so", env={"LD_LIBRARY_PATH": str(LIBUNWINDS[-1])})
            self.assert_whole_stacks(profile, self.unwinder)

    @needs_ptrace
    def test_attach(self):
        self.build("host", ROOT / "tests/attach/busy.c", "-pthread", "-ldl", "-lrt", "-lm", "-lzstd", "-lz")
        host = self.host("./host", "malloc", "epoll", env={"LD_LIBRARY_PATH": str(LIBUNWINDS[-1])})
        for _ in range(2):
            with self.attached(host.pid) as profile:
                self.ask(host, 3)
            self.assertEqual(total(profile, "calls"), 3)
            self.assert_whole_stacks(profile, self.unwinder)
        self.assert_unharmed(host)

    def test_the_stand_ins_for_newer_functions(self):
        self.build("host", BUILD / "tests/libstand-ins.so")
        self.call("./host")


@needs_releases
class Glibc228(WithOlderGlibc, Profiled):
    release, unwinder = "2.28", "libgcc"


@needs_releases
class Glibc234(WithOlderGlibc, Profiled):
    release, unwinder = "2.34", "libunwind"


class ThisGlibc(Case):
    def test_the_stand_ins_pass_calls_on(self):
        self.call(*CC, "-o", "host", BUILD / "tests/libstand-ins.so")
        self.call("./host")


class Libunwind(Profiled):
    @needs_releases
    def test_each_release_gives_whole_stacks(self):
        for folder in LIBUNWINDS:
            with self.subTest(folder.parent.name):
                env = {"LD_LIBRARY_PATH": str(folder)}
                self.assertIn(f"calling init: {folder}/libunwind-", self.call(HOSTS / "plain", env={
                    "LD_PRELOAD": str(LIBRARY), "LD_DEBUG": "libs", **env}).stderr)
                self.assert_whole_stacks(self.exact_profile(LIBRARY, HOSTS / "plain", env=env), "libunwind")
                self.call(BUILD / "tests/stack/test_stack", env=env)

    def test_one_that_fails_on_a_known_stack_is_not_used(self):
        self.call(*CC, "-D_GNU_SOURCE", f"-I{ROOT}/lib", "-shared", "-fPIC", SOURCES / "unfit_libunwind.c",
                  "-o", f"libunwind-{platform.machine()}.so.8")
        profile = self.exact_profile(LIBRARY, HOSTS / "plain", env={"LD_LIBRARY_PATH": str(self.folder)})
        self.assert_whole_stacks(profile, "libgcc")
        self.assertIn("known stack", " ".join(profile["meta"]["notes"]))
