"""The HTTP application."""

import asyncio
import hmac
import ipaddress
import socket
from collections.abc import AsyncIterator, Callable
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse, StreamingResponse
from starlette.requests import ClientDisconnect

from sweepwright import __version__
from sweepwright.core.errors import InputError
from sweepwright.core.graph import NotConvertibleError
from sweepwright.data.schema import Rows
from sweepwright.export.onnx_check import checked_graph
from sweepwright.export.onnx_file import is_through_runtime, through_runtime
from sweepwright.models.base import Model
from sweepwright.serving.batching import Batcher
from sweepwright.serving.contract import (
    ANSWER_END,
    ANSWER_START,
    MAX_BODY_BYTES,
    openapi_operation,
    read_request,
    refusal,
    write_records,
)
from sweepwright.serving.protocol import NeverUpgrading

# A larger body is read in a thread, so that it holds up no other request.
QUICK_BODY_BYTES = 16_000
QUICK_ANSWER_CELLS = 2000
# A longer answer is streamed. A model that may refuse a row never has one as long.
BLOCK_CELLS = 300_000


def create_app(model: Model, token: str | None = None) -> FastAPI:
    """The application that serves the model. A `token` guards every route but `/health`."""
    # FastAPI's documentation pages load scripts from the internet, so only the schema is served.
    app = FastAPI(openapi_url=None)
    batcher = Batcher(model)
    block = BLOCK_CELLS // len(model.output_names())
    expected = f"Bearer {token}".encode()

    def turned_away(request: Request) -> Response | None:
        if token is None:
            return None
        given = request.headers.get("authorization", "").encode("latin-1")
        if hmac.compare_digest(given, expected):
            return None
        return JSONResponse(
            {"detail": "Send the token as `Authorization: Bearer TOKEN`."},
            401,
            {"WWW-Authenticate": "Bearer"},
        )

    async def records(rows: Rows, interval: float | None) -> bytes:
        answers = await batcher.answer(rows, interval)
        if len(rows) * len(answers) < QUICK_ANSWER_CELLS:
            return write_records(answers)
        return await asyncio.to_thread(write_records, answers)

    async def answer(rows: Rows, interval: float | None) -> Response:
        if len(rows) <= block:
            whole = ANSWER_START + await records(rows, interval) + ANSWER_END
            return Response(whole, media_type="application/json")
        first = await records(rows.take(slice(block)), interval)

        async def parts() -> AsyncIterator[bytes]:
            yield ANSWER_START + first
            for start in range(block, len(rows), block):
                yield b"," + await records(rows.take(slice(start, start + block)), interval)
            yield ANSWER_END

        return StreamingResponse(parts(), media_type="application/json")

    async def predict(request: Request) -> Response:
        if response := turned_away(request):
            return response
        if (body := await _limited_body(request)) is None:
            return JSONResponse(
                {"detail": f"The body is over {MAX_BODY_BYTES // 2**20} MB. Split it."}, 413
            )
        try:
            if len(body) < QUICK_BODY_BYTES:
                rows, interval = read_request(model, body)
            else:
                rows, interval = await asyncio.to_thread(read_request, model, body)
            return await answer(rows, interval)
        except InputError as error:
            return JSONResponse(refusal(error), 422)

    # Nobody is left to read an answer.
    app.add_exception_handler(ClientDisconnect, lambda request, error: Response(status_code=400))
    # A plain route skips FastAPI's dependency solving, which would cost more than the prediction.
    app.add_route("/predict", predict, methods=["POST"])

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {
            "status": "ok",
            "task": model.task_name,
            "engine": "onnx" if is_through_runtime(model) else "python",
        }

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi(request: Request) -> Response:
        schema = get_openapi(title="Sweepwright model", version=__version__, routes=app.routes)
        schema["paths"]["/predict"] = {"post": openapi_operation(model)}
        return turned_away(request) or JSONResponse(schema)

    return app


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


def serve(model: Any, host: str, port: int, token: str | None, tell: Callable[[str], None]) -> None:
    """Serves the model until it is stopped, through ONNX Runtime if the model converts.

    `tell` is given the messages for the user, such as the address.
    """
    if not is_through_runtime(model):
        try:
            model = through_runtime(model, checked_graph(model, None)[1])
        except (NotConvertibleError, InputError):
            tell("This model does not convert to ONNX, so it is served through Python.")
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
        f"Serving on http://{shown}:{listener.getsockname()[1]} (POST /predict, GET /health, "
        "GET /openapi.json)."
    )
    config = uvicorn.Config(
        create_app(model, token or None), http=NeverUpgrading, log_level="warning", access_log=False
    )
    uvicorn.Server(config).run([listener])


async def _limited_body(request: Request) -> bytes | None:
    if int(request.headers.get("content-length") or 0) > MAX_BODY_BYTES:
        return None
    parts, size = [], 0
    async for part in request.stream():
        size += len(part)
        if size > MAX_BODY_BYTES:
            return None
        parts.append(part)
    return b"".join(parts)
