"""A cluster from Dask's own commands, on loopback."""

import json
import time
from contextlib import ExitStack
from subprocess import DEVNULL

import dask
from distributed import Security

from tests.engine.studies import faulty, python

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


class RealCluster(ExitStack):
    """`dask scheduler` and `dask worker`, under TLS that only Dask's configuration knows of."""

    def __init__(self, folder, *options):
        super().__init__()
        self.file = folder / "scheduler.json"
        keys = Security.temporary()
        (folder / "cert").write_text(keys.tls_ca_file)
        (folder / "key").write_text(keys.tls_client_key)
        pair = {"cert": str(folder / "cert"), "key": str(folder / "key")}
        tls = {"ca-file": pair["cert"], "scheduler": pair, "worker": pair, "client": pair}
        (folder / "dask.json").write_text(json.dumps({"distributed": {"comm": {"tls": tls}}}))
        self.enter_context(
            dask.config.set({f"distributed.comm.tls.{k}": v for k, v in tls.items()})
        )
        self.environment = {"DASK_CONFIG": str(folder / "dask.json"), "TMPDIR": str(folder)}
        self.scheduler = self._start("scheduler", "--port", "0", *options)
        while not (self.file.exists() and self.file.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(self.file.read_text())["address"]

    def worker(self, *options, **faults):
        return self._start(
            "worker",
            "--no-nanny",
            "--no-dashboard",
            "--nthreads",
            "2",
            *options,
            env=faulty(**faults),
        )

    def _start(self, *command, env=None):
        process = python(
            *["-m", "dask", *command, *LOOPBACK, "--protocol", "tls"],
            *["--scheduler-file", self.file],
            env=self.environment | (env or {}),
            stdout=DEVNULL,
            stderr=DEVNULL,
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process
