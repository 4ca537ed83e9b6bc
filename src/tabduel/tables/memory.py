"""How much more memory this process may take, within its container and `ulimit`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")
# By controller, which version 2 leaves blank: the limit, the use, and the prefix of statistics.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def free_memory() -> int:
    """In bytes."""
    free = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        free += [*_free_in_cgroups(), *_free_under_rlimits()]
    return max(min(free), 0)


def _free_in_cgroups() -> Iterator[int]:
    """The limit of each group above this process binds it too."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _CGROUP_FILES:
            group = Path(path.lstrip("/"))
            for each in (group, *group.parents):
                with suppress(OSError, ValueError):  # not mounted here, or the limit is "max"
                    yield _free_in(CGROUP_ROOT / controller / each, *_CGROUP_FILES[controller])


def _free_in(group: Path, limit: str, use: str, prefix: str) -> int:
    free = int((group / limit).read_text()) - int((group / use).read_text())
    statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    cached = (statistics.get(f"{prefix}{state}_file", 0) for state in ("active", "inactive"))
    return free + sum(map(int, cached))  # the kernel gives cached files up when asked


def _free_under_rlimits() -> Iterator[int]:
    process = psutil.Process()
    used = process.memory_info()
    for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        limit, _ = process.rlimit(kind)
        if limit != psutil.RLIM_INFINITY:
            yield limit - size
