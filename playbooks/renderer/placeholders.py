"""What stands in for all that only a node can tell.

Whatever is worked out from a placeholder carries its mark. A mark is no valid name of a variable.
"""

from __future__ import annotations

import ipaddress
from typing import Any

# Facts come in two sets that share no value, so that a failure under both rests on neither.
FACT = "?fact"
# The result of a task, a lookup that is not run, or a fact that no set has.
UNKNOWN = "?unknown"
# A real value from the vault or a file, which must not be quoted.
SECRET = "?secret"
MARKS = frozenset({FACT, UNKNOWN, SECRET})

TEXT = "kud-placeholder"
ADDRESS_FACTS = {
    "ip": "ansible_default_ipv4",
    "access_ip": "ansible_default_ipv4",
    "ip6": "ansible_default_ipv6",
    "access_ip6": "ansible_default_ipv6",
}

# Each fact's value in the first set and in the second.
SYSTEMS: dict[str, tuple[Any, Any]] = {
    "architecture": ("x86_64", "aarch64"),
    "distribution": ("Debian", "Rocky"),
    "distribution_major_version": ("13", "9"),
    "distribution_release": ("trixie", "Blue Onyx"),
    "distribution_version": ("13.1", "9.6"),
    "kernel": ("6.12.0-1", "6.6.0-1"),
    "memtotal_mb": (16384, 1 << 22),
    "os_family": ("Debian", "RedHat"),
    "pkg_mgr": ("apt", "dnf"),
    "service_mgr": ("systemd", "systemd"),
    "swaptotal_mb": (0, 1024),
    "system": ("Linux", "Linux"),
}
# These are set aside for benchmarks, shared providers and documentation.
FIRST_ADDRESSES = (("198.18.0.1", "2001:db8:a::1"), ("100.127.0.1", "2001:db8:b::1"))


def facts(host: str, position: int, which: int) -> dict[str, Any]:
    """Return one of the two sets, as variables."""
    v4, v6 = (str(ipaddress.ip_address(a) + position) for a in FIRST_ADDRESSES[which])
    bare = {name: values[which] for name, values in SYSTEMS.items()} | {
        "all_ipv4_addresses": [v4],
        "all_ipv6_addresses": [v6],
        "date_time": {"date": "2000-01-01", "time": "00:00:00"},
        "default_ipv4": {"address": v4, "interface": "eth0"},
        "default_ipv6": {"address": v6, "interface": "eth0"},
        "env": {"HOME": "/root", "PATH": "/usr/sbin:/usr/bin"},
        "fqdn": host,
        "hostname": host.split(".")[0],
        "user_id": "root",
    }
    # Only modules other than setup give these.
    others = {"packages": {}, "services": {}, "selinux": {"status": "disabled"}}
    return {"ansible_" + name: value for name, value in bare.items()} | {
        "ansible_facts": bare | others
    }


def result(may_fail: bool) -> dict[str, Any]:
    """Return what any module might register on a bare node. There, a probe that may fail does."""
    return {
        "changed": False,
        "failed": False,
        "rc": int(may_fail),
        "stdout": "",
        "stdout_lines": [],
        "stderr": "",
        "stderr_lines": [],
        "content": "",
        "files": [],
        "matched": 0,
        "status": 200,
        "stat": {"exists": False, "writeable": True, "checksum": TEXT},
    }


def skipped() -> dict[str, Any]:
    return {"changed": False, "skipped": True}
