"""What the shared libraries ask of a host's loader must be in glibc 2.28."""

import re

from support import BUILD, LIBRARY, Case

OLDEST = (2, 28)


class Needs(Case):
    def test_the_shared_libraries_need_only_an_old_libc(self):
        for library in LIBRARY, BUILD / "libcomptrace-patch.so":
            with self.subTest(library.name):
                needed = re.findall(r"NEEDED.*\[(.*)]", self.call("readelf", "-d", library).stdout)
                self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])

                listing = self.call("readelf", "--version-info", library).stdout.partition("Version needs")[2]
                versions = re.findall(r"Name: (\S+)", listing)
                self.assertTrue(versions)
                too_new = [name for name in versions if not re.fullmatch(r"GLIBC_[\d.]+", name)
                           or tuple(map(int, re.findall(r"\d+", name))) > OLDEST]
                imports = [line.split() for line in self.call("nm", "-Du", library).stdout.splitlines()]
                # A name without a version may be missing from the host, so it must be weak.
                unfit = [name for kind, name in imports if name.partition("@")[2] in too_new or (kind == "U" and "@" not in name)]
                self.assertEqual(unfit + too_new, [], "these need a stand-in in lib/loader/old_glibc")
