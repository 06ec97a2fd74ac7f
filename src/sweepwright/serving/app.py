"""The HTTP application."""

import asyncio
import hmac
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from sweepwright.core.errors import InputError
from sweepwright.export.onnx_file import is_through_runtime
from sweepwright.serving.contract import (
    ANSWER_START,
    MAX_BODY_BYTES,
    Query,
    answer_end,
    read_request,
    refusal,
    write_records,
)
from sweepwright.serving.deployment import Deployment, Served
from sweepwright.serving.metrics import Metrics
from sweepwright.serving.openapi import openapi_schema
from sweepwright.serving.request_log import RequestLog

MODEL_HEADER = b"x-sweepwright-model"
# A larger body is read in a thread, so that it holds up no other request.
QUICK_BODY_BYTES = 16_000
QUICK_ANSWER_CELLS = 2000
# A longer answer is streamed. A model that may refuse a row never has one as long.
BLOCK_CELLS = 300_000


@dataclass
class _Call:
    """One request, with the one model that answers it."""

    request: Request
    served: Served
    rows: int = 0


class App:
    """The ASGI application. A `token` guards every route but `/health`.

    It routes by itself, since a framework's layers would cost more than a prediction.
    """

    def __init__(self, deployment: Deployment, token: str | None, log: RequestLog) -> None:
        self._deployment, self._log, self._metrics = deployment, log, Metrics()
        self._expected = token and f"Bearer {token}".encode()
        self._routes: dict[str, tuple[str, Callable[[_Call], Awaitable[Response]]]] = {
            "/predict": ("POST", self._predict),
            "/health": ("GET", self._health),
            "/metrics": ("GET", self._show_metrics),
            "/openapi.json": ("GET", self._openapi),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answers a request, and logs and counts it."""
        if scope["type"] != "http":
            return await Router(lifespan=self._running)(scope, receive, send)
        started, status = time.perf_counter(), 500
        call = _Call(Request(scope, receive), self._deployment.current)
        path = scope["path"].rstrip("/")
        path = path if path in self._routes else "other"
        self._metrics.watch(call.served)
        try:
            response = await self._answer(path, call)
            response.raw_headers.append((MODEL_HEADER, call.served.id.encode()))
            await response(scope, receive, send)
            status = response.status_code
        except ClientDisconnect:  # nobody is left to read an answer
            status = 400
        finally:
            seconds = time.perf_counter() - started
            self._metrics.count_request(path, status, seconds)
            self._log.request(scope["method"], path, status, seconds, call.rows, call.served.id)

    @asynccontextmanager
    async def _running(self, app: object) -> AsyncIterator[None]:
        stop = threading.Event()
        writer = threading.Thread(target=self._log.write_until, args=(stop,), daemon=True)
        writer.start()
        threading.Thread(target=self._deployment.follow, args=(stop,), daemon=True).start()
        yield
        stop.set()
        writer.join(1)

    async def _answer(self, path: str, call: _Call) -> Response:
        if path not in self._routes:
            return JSONResponse({"detail": f"The routes are {', '.join(self._routes)}."}, 404)
        method, handler = self._routes[path]
        if call.request.method != method:
            return JSONResponse({"detail": f"Use {method}."}, 405, {"Allow": method})
        if self._expected and path != "/health":
            given = call.request.headers.get("authorization", "").encode("latin-1")
            if not hmac.compare_digest(given, self._expected):
                detail = {"detail": "Send the token as `Authorization: Bearer TOKEN`."}
                return JSONResponse(detail, 401, {"WWW-Authenticate": "Bearer"})
        return await handler(call)

    async def _predict(self, call: _Call) -> Response:
        if (body := await _limited_body(call.request)) is None:
            detail = f"The body is over {MAX_BODY_BYTES // 2**20} MB. Split it."
            return JSONResponse({"detail": detail}, 413)
        try:
            if len(body) < QUICK_BODY_BYTES:
                query = read_request(call.served.model, body)
            else:
                query = await asyncio.to_thread(read_request, call.served.model, body)
            response = await _predictions(call.served, query)
        except InputError as error:
            return JSONResponse(refusal(error), 422)
        call.rows = len(query.rows)
        self._metrics.count_rows(call.served, query.rows)
        return response

    async def _health(self, call: _Call) -> Response:
        model = call.served.model
        engine = "onnx" if is_through_runtime(model) else "python"
        return JSONResponse(
            {"status": "ok", "task": model.task_name, "engine": engine, "model": call.served.id}
        )

    async def _show_metrics(self, call: _Call) -> Response:
        text = self._metrics.text(self._deployment.trouble is not None)
        return Response(text, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _openapi(self, call: _Call) -> Response:
        return JSONResponse(openapi_schema(call.served.model))


async def _predictions(served: Served, query: Query) -> Response:
    rows, block = query.rows, BLOCK_CELLS // len(served.model.output_names())
    end = answer_end(served.doubts.of(rows))
    if len(rows) <= block or query.reasons:
        whole = ANSWER_START + await _records(served, query) + end
        return Response(whole, media_type="application/json")

    async def block_from(start: int) -> bytes:
        return await _records(served, query._replace(rows=rows.take(slice(start, start + block))))

    first = await block_from(0)

    async def parts() -> AsyncIterator[bytes]:
        yield ANSWER_START + first
        for start in range(block, len(rows), block):
            yield b"," + await block_from(start)
        yield end

    return StreamingResponse(parts(), media_type="application/json")


async def _records(served: Served, query: Query) -> bytes:
    rows = query.rows
    answers = await served.batcher.answer(rows, query.interval)
    if query.reasons:
        answers |= await asyncio.to_thread(served.model.reasons, rows, query.cells, query.reasons)
    if len(rows) * len(answers) < QUICK_ANSWER_CELLS:
        return write_records(answers)
    return await asyncio.to_thread(write_records, answers)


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
