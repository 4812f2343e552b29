"""Saved profiles written by hand."""


def site(**changes):
    return {"codec": "zstd", "direction": "compress", "algorithm": "zstd:3,21", "level": 3, "program": "db",
            "labels": {}, "stack": [0, 1], "samples": 400, "calls": 50000, "uncompressed_bytes": 4 << 20,
            "compressed_bytes": 1 << 20, "time_ns": 3e9,
            "stderr": {"calls": 10000, "uncompressed_bytes": 3e4, "compressed_bytes": 0, "time_ns": 3e7}, **changes}


def scanned(**changes):
    return {"codec": "zlib", "direction": "compress", "scanned": True, "program": "db", "labels": {"pid": "7"}, "stack": [0, 1],
            "samples": 1000, "cpu_ns": 2e9, "stderr": {"cpu_ns": 6e7}, **changes}


def scan(*sites):
    return profile(comptrace=2, totals=[], sites=list(sites),
                   meta={"host": "db7", "start_unix_ns": 10**18, "duration_ns": 10**10, "cpu_ns": 8 * 10**9, "options": {"scan_period_ns": 2000000}})


def native(function, module="/opt/db", file=None, line=None):
    return {"module": module, "function": function, "file": file, "line": line}


def python(function, file, line=7):
    return {"language": "python", "function": function, "file": file, "line": line}


def java(method, line=7):
    return {"language": "java", "function": method, "file": method.rpartition(".")[0].replace(".", "/") + ".java", "line": line}


def with_stacks(*stacks, **changes):
    """A site for each stack of the frames above, the costliest first."""
    frames = [frame for stack in stacks for frame in stack]
    modules = sorted({frame["module"] for frame in frames if "module" in frame})
    numbers = iter(range(len(frames)))
    return profile(modules=[{"path": path, "build_id": "ab12"} for path in modules],
                   frames=[{**frame, "module": modules.index(frame["module"]), "offset": 16} if "module" in frame else frame for frame in frames],
                   sites=[site(stack=[next(numbers) for _ in stack], time_ns=1e9 - rank, **changes) for rank, stack in enumerate(stacks)])


def profile(**changes):
    """Only the fields that every writer must give."""
    return {"comptrace": 1,
            "meta": {"host": "db7", "start_unix_ns": 10**18, "duration_ns": 10**10, "options": {}, "codec_versions": {"zstd": "1.5.4"}},
            "totals": [{"codec": "zstd", "direction": "compress", "calls": 60000, "errors": 0,
                        "uncompressed_bytes": 2**53 + 1, "compressed_bytes": 2**51}],
            "dropped": {"samples": 0},
            "modules": [{"path": "/opt/db", "build_id": "ab12"}],
            "frames": [{"module": 0, "offset": 4660}, {"module": 0, "offset": 99, "function": "main", "file": "main.c", "line": 1}],
            "sites": [site()], "findings": [], **changes}
