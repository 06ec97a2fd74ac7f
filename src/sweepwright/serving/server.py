"""Listens, and runs the application in one process or in several."""

import ipaddress
import os
import socket
import tempfile
from collections.abc import Sequence
from functools import partial

import uvicorn
from uvicorn.supervisors import Multiprocess

from sweepwright.core.errors import InputError
from sweepwright.core.terminal import tell
from sweepwright.serving.app import App
from sweepwright.serving.deployment import Deployment
from sweepwright.serving.metrics import SHARED_FOLDER
from sweepwright.serving.protocol import NeverUpgrading
from sweepwright.serving.request_log import RequestLog


def serve(
    model: str, host: str, port: int, token: str | None, workers: int = 1, trust: Sequence[str] = ()
) -> None:
    """Serves the model until it is stopped, through ONNX Runtime if the model converts."""
    check_address(host, token)
    make_app = partial(create_app, model, token, trust)
    app = make_app()  # with several workers too, so that a bad model is refused at once
    listener = _listen(host, port)
    configured = partial(
        uvicorn.Config,
        http=NeverUpgrading,
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
    )
    if workers == 1:
        return uvicorn.Server(configured(app)).run([listener])
    del app
    with tempfile.TemporaryDirectory() as folder:
        os.environ[SHARED_FOLDER] = folder
        config = configured(make_app, factory=True, workers=workers)
        Multiprocess(config, sockets=[listener]).run()


def create_app(model: str, token: str | None = None, trust: Sequence[str] = ()) -> App:
    """The application for the model at a path or a URI."""
    log = RequestLog()
    return App(Deployment(model, trust, log.message), token, log)


def check_address(host: str, token: str | None) -> None:
    """Raises `InputError` if other machines could reach `host` and there is no token."""
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    if not is_loopback and not token:
        raise InputError(
            f"Serving on {host} lets other machines in, so it needs a token. "
            "Set SWEEPWRIGHT_TOKEN, or pass --token."
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = f"[{host}]" if family == socket.AF_INET6 else host
    tell(
        f"Serving on http://{shown}:{listener.getsockname()[1]} (POST /predict; GET /health, "
        "/metrics and /openapi.json)."
    )
    return listener
