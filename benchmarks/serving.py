"""Requests a second with 16 clients on loopback: `sweepwright serve` and `mlflow models serve`."""

import argparse
import asyncio
import json
import os
import sys
import time
from pathlib import Path

import pandas as pd
from generated import COMMAND
from processes import server

CLIENTS, SECONDS = 16, 8


async def client(port, request, until):
    """Plain sockets, since an HTTP library would take more of the two cores than the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    statuses = []
    while time.perf_counter() < until:
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        statuses.append(int(head.split()[1]))
    writer.close()
    return statuses


async def load(port, path, body):
    request = (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Type: "
        f"application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    )
    until = time.perf_counter() + SECONDS
    return [
        s
        for part in await asyncio.gather(
            *(client(port, request.encode(), until) for _ in range(CLIENTS))
        )
        for s in part
    ]


def rate(name, command, path, body):
    with server(command, path, body) as (port, ready):
        statuses = asyncio.run(load(port, path, json.dumps(body)))
    print(
        f"{name}: {len(statuses) / SECONDS:.0f} requests a second, "
        f"{sum(s != 200 for s in statuses)} errors, ready in {ready:.1f} s"
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("run", type=Path)
parser.add_argument("table", help="a CSV file whose first row is sent")
arguments = parser.parse_args()
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
rows = json.loads(pd.read_csv(arguments.table, nrows=1).to_json(orient="records"))
rate("sweepwright serve", [*COMMAND, "serve", arguments.run], "/predict", {"rows": rows})
mlflow = [
    sys.executable,
    "-m",
    "mlflow",
    "models",
    "serve",
    "-m",
    arguments.run / "model",
    "--env-manager",
    "local",
]
rate("mlflow models serve", mlflow, "/invocations", {"dataframe_records": rows})
