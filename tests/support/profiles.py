"""Saved profiles written by hand."""


def site(**changes):
    return {"codec": "zstd", "direction": "compress", "algorithm": "zstd:3,21", "level": 3, "program": "db",
            "labels": {}, "stack": [0, 1], "samples": 400, "calls": 50000, "uncompressed_bytes": 4 << 20,
            "compressed_bytes": 1 << 20, "time_ns": 3e9,
            "stderr": {"calls": 10000, "uncompressed_bytes": 3e4, "compressed_bytes": 0, "time_ns": 3e7}, **changes}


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
