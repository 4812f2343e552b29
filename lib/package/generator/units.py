"""systemd's files, as doc/service.md shows them. It has the paths of the Debian package."""

import re
import shlex

import sources


def make(values: dict[str, str]) -> dict[str, str]:
    command = shlex.quote(values["BINDIR"] + "/comptrace").replace("%", "%%")
    library = shlex.quote("LD_PRELOAD=" + values["LIBDIR"] + "/libcomptrace-patch.so").replace("%", "%%")
    blocks = re.findall(r"(?ms)^```ini\n# /usr/\S*/(\S+)\n(.*?)^```$", sources.read("doc/service.md"))
    return {name: text.replace("/usr/bin/comptrace", command).replace("LD_PRELOAD=/usr/lib/libcomptrace-patch.so", library)
            for name, text in blocks}
