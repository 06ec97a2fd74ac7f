"""Swaps a served model ten times under 16 busy clients, and checks every answer."""

import argparse
import json
import shutil
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pandas as pd
from generated import COMMAND
from processes import server

CLIENTS, SWAPS = 16, 10


def ask(url, body, stop):
    answers = Counter()
    with httpx.Client(base_url=url, timeout=60) as client:
        while not stop.is_set():
            reply = client.post("/predict", json=body)
            records = reply.raise_for_status().json()["predictions"]
            values = tuple(round(list(record.values())[-1], 4) for record in records)
            answers[reply.headers["X-Sweepwright-Model"], values] += 1
    return answers


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", nargs=2, type=Path, help="two .skops or two .onnx files")
parser.add_argument("table", help="a CSV file whose first rows are sent")
arguments, stop = parser.parse_args(), threading.Event()
body = {"rows": json.loads(pd.read_csv(arguments.table, nrows=3).to_json(orient="records"))}
with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CLIENTS) as threads:
    live = shutil.copy(arguments.models[0], scratch)
    with server([*COMMAND, "serve", live], "/predict", body) as (port, _):
        url, waits = f"http://127.0.0.1:{port}", []
        clients = [threads.submit(ask, url, body, stop) for _ in range(CLIENTS)]
        for swap in range(1, SWAPS + 1):
            before, started = httpx.get(f"{url}/health").json(), time.perf_counter()
            shutil.copy(arguments.models[swap % 2], live)
            while httpx.get(f"{url}/health").json() == before:
                time.sleep(0.1)
            waits.append(time.perf_counter() - started)
        stop.set()
        answers = sum((client.result() for client in clients), Counter())  # raises for a lost one
print(
    f"{answers.total():,} requests, none lost; {len(answers)} distinct answers from "
    f"{len({model for model, _ in answers})} models; a swap took up to {max(waits):.1f} s"
)
