"""Servers as production has them: PostgreSQL behind PgBouncer, Redis under Sentinel, all by TLS."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import psycopg2
import redis
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from notifyhub.local.ports import HOST, free_port, is_listening
from notifyhub.local.postgres import Postgres
from notifyhub.local.supervision import BackgroundSupervisor, same_code_env
from tests.support.needs import debian_program, need_program, unavailable
from tests.support.waiting import wait_for

PGBOUNCER_INI = Path(__file__).parents[2] / "deploy/kubernetes/pgbouncer.ini"
MASTER = "NotifyHub-1"


def write_certificate(certificate, key_file):
    """One that signs itself, for loopback."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, secrets.token_hex(4))])
    day = timedelta(days=1)
    made = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(HOST))]), False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), True)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    certificate.write_bytes(made.public_bytes(pem))
    key_file.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))


class Servers(ExitStack):
    def start(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)  # under root, PgBouncer is another user
        self.password, self.sentinel_password = secrets.token_hex(8), secrets.token_hex(8)
        self.ca, self._key = self.folder / "ca.pem", self.folder / "key.pem"
        write_certificate(self.ca, self._key)
        self.ca.chmod(0o644)
        self._start_redis()
        self._start_postgres()
        self._start_pgbouncer()

    @property
    def env(self):
        return {
            "DATABASE_URL": f"postgres://app:{self.password}@{HOST}:{self.pooled_port}/app",
            "REDIS_URL": f"rediss://:{self.password}@{MASTER}/2?ssl_ca_certs={self.ca}",
            # The first is down.
            "NOTIFYHUB_REDIS_SENTINELS": f"{HOST}:{free_port()},{HOST}:{self._sentinel_port}",
            "NOTIFYHUB_REDIS_SENTINEL_PASSWORD": self.sentinel_password,
        }

    def direct_url(self, ca):
        server = f"{HOST}:{self._postgres.port}"
        return f"postgres://app:{self.password}@{server}/app?sslmode=verify-full&sslrootcert={ca}"

    def redis(self, port, password=None):
        tls = {"ssl": True, "ssl_ca_certs": str(self.ca)}
        return redis.Redis(HOST, port, password=password or self.password, retry=None, **tls)

    def kill_master(self):
        """Returns once the replica has taken over."""
        sentinel = self.redis(self._sentinel_port, self.sentinel_password)
        with sentinel, self.redis(self.replica_port) as replica:
            wait_for(
                lambda: any(
                    known.get("master-link-status") == "ok"
                    for known in sentinel.sentinel_slaves(MASTER)
                ),
                what="Sentinel to know the replica",
            )
            self._master.kill()
            wait_for(lambda: replica.info()["role"] == "master", timeout=60, what="the failover")

    def _spawn(self, port, *command, **options):
        process = self.enter_context(subprocess.Popen(command, **options))
        self.callback(process.kill)
        wait_for(lambda: is_listening(port) or process.poll() is not None, what=command[0])
        assert process.poll() is None, f"{command[0]} exited as it started"
        return process

    def _start_redis(self):
        def start(port, password, more, *options):
            file = self.folder / f"{port}.conf"
            file.write_text(
                f"bind {HOST}\nport 0\ntls-port {port}\ndir {self.folder}\nrequirepass {password}\n"
                f"tls-cert-file {self.ca}\ntls-key-file {self._key}\ntls-ca-cert-file {self.ca}\n"
                f"tls-auth-clients no\ntls-replication yes\n{more}\n"
            )
            command = need_program("redis-server"), file, *options
            return self._spawn(port, *command, env={"LC_ALL": "C"})

        self.master_port, self.replica_port, self._sentinel_port = (free_port() for _ in range(3))
        master = f"{HOST} {self.master_port}"
        self._master = start(self.master_port, self.password, "repl-diskless-sync-delay 0")
        start(self.replica_port, self.password, f"replicaof {master}\nmasterauth {self.password}")
        watch = (
            f"sentinel monitor {MASTER} {master} 1\nsentinel auth-pass {MASTER} {self.password}\n"
            f"sentinel down-after-milliseconds {MASTER} 3000\n"
            f"sentinel failover-timeout {MASTER} 5000"
        )
        start(self._sentinel_port, self.sentinel_password, watch, "--sentinel")

    def _start_postgres(self):
        self._postgres = postgres = Postgres(self.folder, secrets.token_hex(8))
        supervisor = BackgroundSupervisor(self.folder, [postgres.prepare()])
        data = self.folder / "postgres/data"
        for source, name in ((self.ca, "server.crt"), (self._key, "server.key")):
            shutil.copy(source, data / name)
            (data / name).chmod(0o600)
            os.chown(data / name, data.stat().st_uid, -1)
        (data / "postgresql.auto.conf").write_text("ssl = on\n")
        (data / "pg_hba.conf").write_text(f"hostssl all all {HOST}/32 scram-sha-256\n")
        self.callback(supervisor.close)
        supervisor.open(os.environ | same_code_env())
        supervisor.start("postgres")
        supervisor.wait_until("postgres", postgres.is_ready)
        with closing(psycopg2.connect(postgres.url)) as admin, admin.cursor() as cursor:
            admin.autocommit = True
            cursor.execute("CREATE ROLE app LOGIN PASSWORD %s", [self.password])  # no superuser
            cursor.execute("CREATE DATABASE app OWNER app")

    def _start_pgbouncer(self):
        program = debian_program("pgbouncer") or unavailable("pgbouncer. Install it.")
        self.pooled_port = free_port()
        server = f"host={HOST} port={self._postgres.port}"
        shipped = PGBOUNCER_INI.read_text().replace("/etc/pgbouncer/secret", str(self.folder))
        files = {
            # Whatever a transaction leaves in its session is then lost at once, not now and then.
            "pgbouncer.ini": shipped.replace("0.0.0.0", HOST).replace(
                "listen_port = 6432", f"listen_port = {self.pooled_port}"
            )
            + "server_reset_query_always = 1\n",
            "databases.ini": f"[databases]\napp = {server} pool_size=3\n",
            "userlist.txt": f'"app" "{self.password}"\n',
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o644)
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        self._spawn(self.pooled_port, program, self.folder / "pgbouncer.ini", **user)
