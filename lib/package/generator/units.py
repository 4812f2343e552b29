"""systemd's files, as doc/service.md shows them. It has the paths of the Debian package."""

import re
import shlex
import urllib.parse

import sources


def make(values: dict[str, str]) -> dict[str, str]:
    paths = {"/usr/bin/comptrace": shlex.quote(values["BINDIR"] + "/comptrace"),
             "LD_PRELOAD=/usr/lib/libcomptrace-patch.so": shlex.quote(f"LD_PRELOAD={values['LIBDIR']}/libcomptrace-patch.so"),
             "/usr/share/doc/comptrace": urllib.parse.quote(values["DOCDIR"])}
    blocks = re.findall(r"(?ms)^```ini\n# /usr/\S*/(\S+)\n(.*?)^```$", sources.read("doc/service.md"))
    any_path = re.compile("|".join(re.escape(path) for path in paths))
    return {name: any_path.sub(lambda path: paths[path[0]].replace("%", "%%"), text) for name, text in blocks}
