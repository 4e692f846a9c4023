"""A private Redis. It saves nothing: PostgreSQL is the truth, and Redis only wakes workers."""

from dataclasses import dataclass, field
from pathlib import Path

import redis

from notifyhub.local import programs
from notifyhub.local.launch import Launch, Process
from notifyhub.local.ports import HOST, free_port, is_listening


@dataclass(frozen=True)
class Redis:
    state_dir: Path
    password: str = field(repr=False)
    port: int = field(default_factory=free_port)

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{HOST}:{self.port}/0"

    def prepare(self) -> Process:
        configuration = self.state_dir / "run/redis.conf"
        configuration.parent.mkdir(mode=0o700, exist_ok=True)
        configuration.write_text(
            f'bind {HOST}\nport {self.port}\nrequirepass {self.password}\nsave ""\n'
        )
        command = [str(programs.program("redis-server")), str(configuration)]
        # Redis exits if the caller's locale is not installed.
        return Process("redis", Launch(command, env={"LC_ALL": "C"}), is_server=True)

    def is_ready(self) -> bool:
        if not is_listening(self.port):
            return False
        try:
            with redis.Redis.from_url(self.url, socket_timeout=3) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
