"""The limits of a container, a service or a batch job."""

import pytest

from sweepwright.core import machine

GIGABYTE = 2**30
CONTAINER = "0::/", {"memory.max": GIGABYTE, "cpu.max": "200000 100000"}
SYSTEMD = (
    "0::/batch.slice/tune.service",
    {
        "batch.slice/memory.high": GIGABYTE,
        "batch.slice/cpu.max": "max 100000",
        "batch.slice/tune.service/memory.max": "max",
        "batch.slice/tune.service/cpu.max": "150000 100000",
        "other.slice/memory.max": 1,
    },
)
SLURM = (
    "4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/\n0::/",
    {
        "memory/slurm/job_7/memory.limit_in_bytes": GIGABYTE,
        "memory/slurm/job_7/step_0/memory.limit_in_bytes": 2**63 - 4096,
        "cpu/slurm/cpu.cfs_quota_us": 200000,
        "cpu/slurm/cpu.cfs_period_us": 100000,
        "cpu/slurm/job_7/cpu.cfs_quota_us": -1,
        "cpu/slurm/job_7/cpu.cfs_period_us": 100000,
    },
)
# It is told the host's name for its group, but sees that group as the root.
OLD_CONTAINER = (
    "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc",
    {
        "memory/memory.limit_in_bytes": GIGABYTE,
        "cpu/cpu.cfs_quota_us": 200000,
        "cpu/cpu.cfs_period_us": 100000,
    },
)


@pytest.mark.parametrize(("groups", "files"), [CONTAINER, SYSTEMD, SLURM, OLD_CONTAINER])
def test_the_limits_of_the_process_s_group_and_of_those_above_it_are_used(
    tmp_path, monkeypatch, groups, files
):
    for name, text in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    assert machine.memory_limit() == GIGABYTE
    assert machine.default_workers(GIGABYTE) == 1
    assert machine.default_workers(100 * GIGABYTE) == 2
