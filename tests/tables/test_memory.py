"""A table that would not fit is refused, by the limits that bind this process."""

import sys

import psutil
import pytest

from tabduel import InputError
from tabduel.tables import memory
from tabduel.tables.io import formats, pieces
from tabduel.tables.io.reading import read_table
from tabduel.tables.options import ReadOptions

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")


@linux_only
@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/pod/job\n",
            {
                "pod/job/memory.max": "max",
                "pod/memory.max": "9000",
                "pod/memory.current": "5000",
                "pod/memory.stat": "anon 4000\ninactive_file 700\nactive_file 300",
            },
        ),
        (
            "5:cpu,cpuacct:/docker/f3\n4:memory:/docker/f3\n",  # a container sees only its own
            {
                "memory/memory.limit_in_bytes": "9000",
                "memory/memory.usage_in_bytes": "5000",
                "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 1000",
            },
        ),
    ],
)
def test_a_container_limits_the_free_memory(tmp_path, monkeypatch, own, files):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUP_ROOT", tmp_path)
    assert memory.free_memory() == 5000


@linux_only
def test_ulimit_limits_the_free_memory(monkeypatch):
    limit = psutil.Process().memory_info().vms + 10**8
    caps = {psutil.RLIMIT_AS: limit, psutil.RLIMIT_DATA: psutil.RLIM_INFINITY}
    monkeypatch.setattr(psutil.Process, "rlimit", lambda _, kind: (caps[kind], caps[kind]))
    assert memory.free_memory() == pytest.approx(10**8, rel=0.2)


def test_running_out_of_memory_is_a_refusal(tmp_path, monkeypatch):
    def run_out(*_):
        raise MemoryError

    (path := tmp_path / "t.csv").write_text("x,y\n1,2\n")
    monkeypatch.setattr(formats, "read_delimited", run_out)
    with pytest.raises(InputError, match="free memory"):
        read_table(path, ReadOptions())
    monkeypatch.setattr(pieces, "open_file", run_out)
    with pytest.raises(InputError, match="free memory"):
        next(pieces.read_pieces(path, ReadOptions(), ()))
