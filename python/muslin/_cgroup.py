"""Reads the CPU quota that Linux's control groups set, as Docker and Kubernetes do."""

import os
from collections.abc import Iterator


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _group_folders(root: str) -> Iterator[str]:
    """This process's groups and all above them. In a container, only the top may be there."""
    for line in _read(root, "proc/self/cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or "cpu" in controllers.split(","):
            names = [name for name in path.split("/") if name]
            for depth in range(len(names) + 1):
                yield os.path.join(root, "sys/fs/cgroup", controllers, *names[:depth])


def cpu_quota(root: str = "/") -> int | None:
    """The whole CPUs that the tightest quota allows, and at least one; None if there is none."""
    quotas = []
    for folder in _group_folders(root):
        version_1 = f"{_read(folder, 'cpu.cfs_quota_us')} {_read(folder, 'cpu.cfs_period_us')}"
        words = (_read(folder, "cpu.max") or version_1).split()
        if len(words) == 2 and all(word.isdecimal() and int(word) > 0 for word in words):
            quotas.append(max(int(words[0]) // int(words[1]), 1))
    return min(quotas, default=None)
