"""Tables from a real PostgreSQL server, and from standard input."""

import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy
from support import HOUSES, call, free_port, program
from typer.testing import CliRunner

import sweepwright
from sweepwright.cli.commands import app
from sweepwright.core.errors import InputError
from sweepwright.data import database

PASSWORD = "s3cret/word"
QUERY = (
    "select size::numeric, bedrooms, age, district, price, gen_random_uuid() as id "
    "from houses where '%: x' <> ''"
)


@pytest.fixture(scope="module")
def url():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    programs = debian[-1] if debian else Path(program("initdb")).parent
    # PostgreSQL refuses to run as root.
    user, port = "postgres" if hasattr(os, "geteuid") and not os.geteuid() else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(name, *words):
            command = [programs / name, "-D", "data", *words]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "analyst", "--pwfile=password", "--auth=scram-sha-256", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            url = f"postgresql+psycopg://analyst:s3cret%2Fword@127.0.0.1:{port}/postgres"
            engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
            pd.read_csv(HOUSES).to_sql("houses", engine, index=False)
            yield url
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def test_tune_and_predict_read_a_query_and_keep_no_password(url, in_process, monkeypatch):
    monkeypatch.setattr(database, "CHUNK_ROWS", 50)
    Path("p.yaml").write_text(f'data: {{path: "{url}", query: "{QUERY}", target: price}}')
    result = sweepwright.tune("p.yaml", trials=1, out="run")
    answers = call("predict", "run", url, "--set", f"data.query={QUERY}").stdout
    expected = result.model.predict_frame(pd.read_csv(HOUSES))
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(answers)), expected)
    assert result.summary["beats_baseline"] and result.summary["mlflow_run_id"]
    assert sweepwright.resume("run").summary["rows"] == len(expected)
    Path("p.yaml").unlink()
    assert not [
        path for path in Path().rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()
    ]


def test_a_database_s_refusals_name_the_cause_and_no_password(url):
    for address, query, cause in (
        (url.replace("word", "wrong"), "select 1", "password authentication failed"),
        (url, "select * from flats", '"flats" does not exist'),
        (url, "delete from houses returning *", "Check the URL and the query"),
        (url, "select * from houses where false", "no rows"),
        (url.replace("psycopg", "pg8000"), "select 1", "needs the driver pg8000"),
    ):
        with pytest.raises(InputError, match=cause) as raised:
            database.read_query(address, query)
        assert "s3cret" not in str(raised.value)
    assert len(database.read_query(url, "select * from houses")) == len(pd.read_csv(HOUSES))


def test_standard_input_is_read_like_a_file(in_process):
    def piped(content, *arguments):
        result = CliRunner().invoke(app, arguments, input=content, catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    houses = pd.read_csv(HOUSES)
    options = "--target price --trials 1 --set tracking.enabled=false --out run"
    piped(houses.to_csv(index=False, sep=";"), "tune", "--data", "-", *options.split())
    for content in (
        houses.to_csv(index=False),
        houses.to_json(orient="records", lines=True),
        houses.to_parquet(),
    ):
        assert piped(content, "predict", "run", "-") == call("predict", "run", HOUSES).stdout
