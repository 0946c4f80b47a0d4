"""A real bd 0.62 without Dolt: MariaDB behind a relay that turns Dolt's commit procedures into no-ops."""

import contextlib
import getpass
import os
import shutil
import socket
import socketserver
import subprocess
import threading
import time

_PATH = os.environ["PATH"] + os.pathsep + "/usr/sbin"
_DOLT_STAND_INS = """
    CREATE DATABASE {0}; USE {0};
    CREATE TABLE dolt_remotes (name TEXT, url TEXT);
    CREATE TABLE dolt_status (table_name TEXT, staged BOOL, status TEXT);
    CREATE TABLE dolt_ignore (pattern VARCHAR(200) PRIMARY KEY, ignored BOOL);
    CREATE FUNCTION DOLT_HASHOF(revision TEXT) RETURNS TEXT DETERMINISTIC RETURN '0';
"""


def available():
    return bool(shutil.which("bd") and shutil.which("mariadbd", path=_PATH))


class _Relay(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with socket.socket(socket.AF_UNIX) as database, contextlib.suppress(OSError):
            database.connect(self.server.database)
            threading.Thread(target=self._answers, args=[database], daemon=True).start()
            while len(header := self.rfile.read(4)) == 4:
                packet = self.rfile.read(int.from_bytes(header[:3], "little"))
                for call in (b"CALL DOLT_ADD(", b"CALL DOLT_COMMIT("):
                    if packet.startswith(call, 1):
                        packet = packet.replace(call, b"DO CONCAT(", 1)
                database.sendall(len(packet).to_bytes(3, "little") + header[3:] + packet)
            database.shutdown(socket.SHUT_RDWR)

    def _answers(self, database):
        with contextlib.suppress(OSError):
            while data := database.recv(65536):
                self.connection.sendall(data)


@contextlib.contextmanager
def dolt_server(folder):
    """Yields the environment that bd needs, and a function that makes a workspace in a folder."""
    endpoint = str(folder / "db.sock")
    common = ["--no-defaults", f"--datadir={folder / 'data'}", f"--user={getpass.getuser()}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["mariadb-install-db", *common, "--auth-root-authentication-method=normal"], check=True, **quiet)
    options = [
        f"--socket={endpoint}",
        "--skip-networking",
        "--character-set-server=utf8mb4",
        "--collation-server=utf8mb4_bin",
    ]
    client = ["mariadb", "--no-defaults", f"--socket={endpoint}", "--user=root", "--execute"]
    with (
        subprocess.Popen([shutil.which("mariadbd", path=_PATH), *common, *options], **quiet) as database,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as relay,
    ):
        relay.database, relay.daemon_threads = endpoint, True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        port = str(relay.server_address[1])
        environment = {"BEADS_DOLT_AUTO_START": "0", "BEADS_DOLT_SERVER_PORT": port, "XDG_CONFIG_HOME": str(folder)}

        def init(root, prefix):
            name = f"db{os.urandom(4).hex()}"
            subprocess.run([*client, _DOLT_STAND_INS.format(name)], check=True)
            subprocess.run(["git", "init", "-q", root], check=True)
            command = ["bd", "init", "-q", "-p", prefix, "--database", name, "--server-port", port, "--skip-hooks"]
            subprocess.run(
                command, cwd=root, env=os.environ | environment, stdin=subprocess.DEVNULL, check=True, **quiet
            )

        try:
            for _ in range(300):
                if subprocess.run([*client, "DO 1"], check=False, **quiet).returncode == 0:
                    break
                time.sleep(0.1)
            yield environment, init
        finally:
            relay.shutdown()
            database.terminate()
