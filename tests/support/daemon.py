"""The real `fishguard` command in a process of its own, on a farm in a temporary folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import tomlkit

from tests.support.outside import eventually, free_port

FISHGUARD = (sys.executable, "-m", "fishguard")
NURSERY = {"id": "t1", "name": "Nursery 1", "species": "tilapia"}


class Farm:
    """`tables` are the config's. With `port` it uses that broker; else the embedded one."""

    def __init__(self, folder, port=None, **tables):
        self.folder, self.process = Path(folder), None
        self.port, self.web_port = port or free_port(), free_port()
        self.config, self.data_dir = self.folder / "fishguard.toml", self.folder / "data"
        self._log = self.folder / "daemon.log"
        self.tables = {
            "farm": {"name": "North shed", "timezone": "Asia/Shanghai"},
            "mqtt" if port else "broker": {"port": self.port},
            "web": {"port": self.web_port},
            "tanks": [NURSERY],
        }
        self.configure(**tables)

    def configure(self, **tables):
        """Keys are added to a table; a list replaces the old one."""
        for name, table in tables.items():
            self.tables[name] = self.tables.get(name, {}) | table if isinstance(table, dict) else table
        self.config.write_text(tomlkit.dumps(self.tables), "utf-8")

    def start(self, ready="Connected to the broker", env=(), prefix=()):
        """Waits until the log says `ready`."""
        already = len(self.log)
        with self._log.open("ab") as log:
            command = [*prefix, *FISHGUARD, "run", "-c", self.config]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | dict(env))
        eventually(lambda: ready in self.log[already:] or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        self.process.terminate()
        try:
            assert self.process.wait(60) == 0, self.log
        finally:
            self.kill()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log)  # shown if the test fails

    @property
    def log(self):
        return self._log.read_text("utf-8") if self._log.exists() else ""

    def command(self, *words, code=0):
        """Runs `fishguard WORDS`, and gives stdout, or stderr where the input is bad."""
        done = subprocess.run([*FISHGUARD, *map(str, words)], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stderr if code == 2 else done.stdout

    def alarms(self):
        return json.loads(self.command("alarms", "--json"))
