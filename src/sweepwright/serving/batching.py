"""Answers the requests that arrive together in one call of the model."""

import asyncio
from collections import deque

from sweepwright.core.errors import InputError
from sweepwright.data.schema import Rows
from sweepwright.models.base import Answers, Model

MOST_ROWS = 256


class Batcher:
    """Joins concurrent requests into one call of the model.

    A call's fixed cost is most of the time for one row. A lone request waits for nothing.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._waiting: deque[tuple[Rows, float | None, asyncio.Future[Answers]]] = deque()
        self._worker: asyncio.Task[None] | None = None

    async def answer(self, rows: Rows, interval: float | None) -> Answers:
        """The model's answers for these rows, computed in a thread."""
        if not 0 < len(rows) <= MOST_ROWS:
            return await asyncio.to_thread(self._model.answer, rows, interval)
        future: asyncio.Future[Answers] = asyncio.get_running_loop().create_future()
        self._waiting.append((rows, interval, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while self._waiting:
            batch = [self._waiting.popleft()]
            size, interval = len(batch[0][0]), batch[0][1]
            while self._waiting and self._waiting[0][1] == interval and size < MOST_ROWS:
                batch.append(self._waiting.popleft())
                size += len(batch[-1][0])
            parts = [rows for rows, _, _ in batch]
            results = await asyncio.to_thread(self._answer_each, parts, interval)
            for (_, _, future), result in zip(batch, results, strict=True):
                if future.done():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)

    def _answer_each(self, parts: list[Rows], interval: float | None) -> list[Answers | Exception]:
        try:
            rows = parts[0] if len(parts) == 1 else Rows.joined(parts)
            answers = self._model.answer(rows, interval)
        except Exception as error:
            # One bad request must not fail the others.
            if len(parts) > 1 and isinstance(error, InputError):
                return [self._answer_each([part], interval)[0] for part in parts]
            return [error] * len(parts)
        results: list[Answers | Exception] = []
        start = 0
        for part in parts:
            end = start + len(part)
            results.append({name: column[start:end] for name, column in answers.items()})
            start = end
        return results
