"""The real bd programs that TEST_BD names, each in every mode that can be had here.

bd 1.x runs with embedded Dolt, and with a Dolt server if TEST_DOLT names that program. An older one runs without Dolt:
on MariaDB, behind a relay that turns Dolt's commit procedures into no-ops.
"""

import contextlib
import getpass
import json
import os
import re
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

_PATH = os.environ["PATH"] + os.pathsep + "/usr/sbin"
_QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
_DOLT_STAND_INS = """
    CREATE DATABASE {0}; USE {0};
    CREATE TABLE dolt_remotes (name TEXT, url TEXT);
    CREATE TABLE dolt_status (table_name TEXT, staged BOOL, status TEXT);
    CREATE TABLE dolt_ignore (pattern VARCHAR(200) PRIMARY KEY, ignored BOOL);
    CREATE FUNCTION DOLT_HASHOF(revision TEXT) RETURNS TEXT DETERMINISTIC RETURN '0';
"""


class RefusedError(Exception):
    """A command failed. The message has bd's reason, so that a test's summary line shows it."""


@dataclass(frozen=True)
class Installation:
    """`mode` is `embedded`, `server` or `mariadb`."""

    program: Path
    version: str
    mode: str


@dataclass(frozen=True)
class Running:
    """`init` makes a workspace in a folder, with a prefix, once `environment` is in force."""

    installation: Installation
    environment: dict[str, str]
    init: Callable[[Path, str], None]


def installations():
    for program in filter(None, os.environ.get("TEST_BD", "").split(os.pathsep)):
        said = subprocess.check_output([program, "version"], env={"PATH": _PATH}, cwd="/", text=True)
        version = re.search(r"\d+\.\d+\.\d+", said)[0]
        modes = ["mariadb"] if version.startswith("0.") else ["embedded", *["server"] * ("TEST_DOLT" in os.environ)]
        yield from (Installation(Path(program).absolute(), version, mode) for mode in modes)


@contextlib.contextmanager
def running(installation, folder):
    """With an empty home folder, and with bd's and Dolt's usage reports off."""
    (programs := folder / "bin").mkdir()
    (programs / "bd").symlink_to(installation.program)
    (folder / ".dolt").mkdir()
    quiet_dolt = {
        "metrics.disabled": "true",
        "versioncheck.disabled": "true",
        "user.name": "t",
        "user.email": "t@t.test",
    }
    (folder / ".dolt/config_global.json").write_text(json.dumps(quiet_dolt))
    environment = {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder), "PATH": f"{programs}{os.pathsep}{_PATH}"}
    environment |= {"DOLT_METRICS_DISABLED": "1", "DOLT_DISABLE_EVENT_FLUSH": "1", "BD_DISABLE_METRICS": "1"}
    with contextlib.ExitStack() as stack:
        options = list
        if installation.mode == "mariadb":
            port, options = stack.enter_context(_mariadb(folder))
            environment |= {"BEADS_DOLT_AUTO_START": "0", "BEADS_DOLT_SERVER_PORT": port}
        elif installation.mode == "server":
            (programs / "dolt").symlink_to(Path(os.environ["TEST_DOLT"]).absolute())

        def init(root, prefix):
            subprocess.run(["git", "init", "-q", root], check=True)
            server = ["--server"] * (installation.mode == "server")
            command = ["bd", "init", "-q", "-p", prefix, "--skip-hooks", *server, *options()]
            subprocess.run(command, cwd=root, env=os.environ | environment, check=True, **_QUIET)
            if installation.version == "1.0.4" and server:  # or each write would undo those since its last export
                subprocess.run(["bd", "config", "set", "export.auto", "false"], cwd=root, check=True, **_QUIET)
                (root / ".beads/issues.jsonl").unlink(missing_ok=True)

        yield Running(installation, environment, init)


def stop_servers(folder):
    """Those that bd has started for the workspaces below a folder."""
    for file in folder.glob("**/.beads/dolt-server.pid"):
        subprocess.run(["bd", "dolt", "stop"], cwd=file.parents[1], check=False, **_QUIET)


class _Relay(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with socket.socket(socket.AF_UNIX) as database:
            database.connect(self.server.database)
            answers = threading.Thread(target=self._answers, args=[database], daemon=True)
            answers.start()
            self._requests(database)
            # It must end before the socket is closed, or it may go on to read the next connection with that number.
            database.shutdown(socket.SHUT_RDWR)
            answers.join()

    def _requests(self, database):
        with contextlib.suppress(OSError):  # bd first probes the port, and resets that connection
            while len(header := self.rfile.read(4)) == 4:
                packet = self.rfile.read(int.from_bytes(header[:3], "little"))
                for call in (b"CALL DOLT_ADD(", b"CALL DOLT_COMMIT("):
                    if packet.startswith(call, 1):
                        packet = packet.replace(call, b"DO CONCAT(", 1)
                database.sendall(len(packet).to_bytes(3, "little") + header[3:] + packet)

    def _answers(self, database):
        with contextlib.suppress(OSError):
            while data := database.recv(65536):
                self.connection.sendall(data)


@contextlib.contextmanager
def _mariadb(folder):
    """Yields its port, and a function that makes a database and gives the options of `bd init` for it."""
    endpoint = str(folder / "db.sock")
    common = ["--no-defaults", f"--datadir={folder / 'data'}", f"--user={getpass.getuser()}"]
    # A starting server deletes the temporary tables that it finds, which crashes another that shares their folder.
    environment = os.environ | {"TMPDIR": str(folder)}
    install = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal"]
    subprocess.run(install, env=environment, check=True, **_QUIET)
    options = [
        f"--socket={endpoint}",
        "--skip-networking",
        "--character-set-server=utf8mb4",
        "--collation-server=utf8mb4_bin",
    ]
    client = ["mariadb", "--no-defaults", f"--socket={endpoint}", "--user=root", "--execute"]
    with (
        subprocess.Popen(
            [shutil.which("mariadbd", path=_PATH), *common, *options], env=environment, **_QUIET
        ) as database,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as relay,
    ):
        relay.database, relay.daemon_threads = endpoint, True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        port = str(relay.server_address[1])

        def new_database():
            name = f"db{os.urandom(4).hex()}"
            subprocess.run([*client, _DOLT_STAND_INS.format(name)], check=True)
            return ["--database", name, "--server-port", port]

        try:
            for _ in range(300):
                if subprocess.run([*client, "DO 1"], check=False, **_QUIET).returncode == 0:
                    break
                time.sleep(0.1)
            yield port, new_database
        finally:
            relay.shutdown()
            database.terminate()
