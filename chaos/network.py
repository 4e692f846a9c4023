"""Hosts made of Linux network namespaces. They need root, and end with their processes."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from chaos.rig import wait_for
from notifyhub.local.ports import HOST


@dataclass(frozen=True)
class Host:
    pid: int
    link: str  # our end of its veth pair
    log: Path

    def cut_off(self) -> None:
        _shell(f"ip link set {self.link} down")

    def reconnect(self) -> None:
        _shell(f"ip link set {self.link} up")


def isolate(command: Sequence[str]) -> list[str]:
    """The command, in a network of its own that has only loopback."""
    return ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


@contextmanager
def host(number: int, command: Sequence[str], env: Mapping[str, str], log: Path) -> Iterator[Host]:
    """Run the command on a new host, whose loopback address is routed to ours over a veth pair."""
    link, here, there = f"cable{number}", f"10.77.{number}.1", f"10.77.{number}.2"
    carry_loopback = f"echo 1 > /proc/sys/net/ipv4/conf/{link}/route_localnet"
    boot = (
        f"read cabled && ip address add {there}/24 dev {link} && ip link set {link} up"
        f' && {carry_loopback} && ip route add {HOST} via {here} && exec "$@"'
    )
    with (
        log.open("w") as output,
        subprocess.Popen(
            ["unshare", "--net", "sh", "-c", boot, "sh", *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=env,
            process_group=0,
        ) as process,
    ):
        try:
            wait_for("a new network", lambda: _network(process.pid) != _network(os.getpid()))
            _shell(
                f"ip link add {link} type veth peer name {link} netns {process.pid}"
                f" && ip address add {here}/24 dev {link} && ip link set {link} up"
                f" && {carry_loopback}"
            )
            assert process.stdin
            os.write(process.stdin.fileno(), b"\n")
            yield Host(process.pid, link, log)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _network(pid: int) -> Path:
    return Path(f"/proc/{pid}/ns/net").readlink()


def _shell(script: str) -> None:
    subprocess.run(["sh", "-c", script], check=True)
