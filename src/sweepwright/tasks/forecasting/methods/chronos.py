"""Chronos-2, a pretrained forecaster (Ansari and others, 2025): the extra `chronos`.

Its weights run on NumPy. Its own package needs PyTorch, and a `tokenizers` that is older than the
extra `embeddings` allows.
"""

import json
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from sweepwright.core.arrays import Array, softmax
from sweepwright.core.errors import InputError
from sweepwright.core.imports import require_extra
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tables import blocks, by_cycle, mean_of, starts_of

HUB_NAME = "amazon/chronos-2"
FILES = ("config.json", "model.safetensors")
BATCH_TOKENS = 600


@storable("forecasting.chronos")
class Chronos:
    """Forecasts each series from its last `context` steps. `model` is a hub's name, or a folder."""

    model: str
    context: int
    gives_mean: bool

    def forecast(self, history: History) -> SeriesForecast:
        """The median of its quantiles, or their mean."""
        transformer = load(self.model)
        levels = np.array(transformer.levels)
        shares = np.diff([0, *(levels[1:] + levels[:-1]) / 2, 1])
        shares = shares if self.gives_mean else levels == 0.5
        quantiles = transformer.quantiles(history.values[:, -self.context :], history.reach)
        return SeriesForecast(quantiles @ shares)


def find_files(model: str) -> list[Path]:
    """The model's files, which are downloaded if it is no folder."""
    for library in ("huggingface_hub", "safetensors"):
        require_extra("chronos", library)
    from huggingface_hub import hf_hub_download

    try:
        find = Path(model).joinpath if Path(model).is_dir() else partial(hf_hub_download, model)
        files = [Path(find(name)) for name in FILES]
        for file in files:
            file.stat()
        return files
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {model!r} cannot be had: {str(error)[:200]}. Put {' and '.join(FILES)} of "
            f"{HUB_NAME} in a folder, and name that in algorithms.chronos.model."
        ) from error


@lru_cache(maxsize=1)
def load(model: str) -> Transformer:
    """The model, kept for this process's further fits."""
    return Transformer(*find_files(model))


class Transformer:
    """Reads patches of a series and one marker, and gives quantiles for empty patches after it."""

    def __init__(self, config_file: Path, weights_file: Path) -> None:
        from safetensors.numpy import load_file

        self._config = config = json.loads(config_file.read_bytes())
        if config.get("architectures") != ["Chronos2Model"]:
            raise InputError(f"{config_file} is not of a Chronos-2 model. Name one, as {HUB_NAME}.")
        self._settings, self._weights = config["chronos_config"], load_file(weights_file)
        self.levels, self.patch = self._settings["quantiles"], self._settings["input_patch_size"]
        for layer in range(config["num_layers"]):
            # Attention among the series of a group is one product, since each is alone in its own.
            name = f"encoder.block.{layer}.layer.1.self_attention"
            parts = {part: self._weights.pop(f"{name}.{part}.weight") for part in "qkvo"}
            self._weights[f"{name}.weight"] = parts["o"] @ parts["v"]

    def tokens(self, values: Array, reach: int) -> Array:
        """How many each series takes, which its time is in proportion to."""
        steps = np.maximum(values.shape[1] - starts_of(values), 1)
        return -(-steps // self.patch) + 1 + -(-reach // self.patch)

    def quantiles(self, values: Array, reach: int) -> Array:
        """By series, step ahead and level."""
        centres = mean_of(values, otherwise=0)[:, None]
        spreads = np.sqrt(mean_of((values - centres) ** 2, otherwise=1))[:, None] + 1e-12
        patches = by_cycle(np.arcsinh((values - centres) / spreads), self.patch)
        ahead, tokens = -(-reach // self.patch), self.tokens(values, reach)
        outputs = np.empty((len(values), ahead * self.patch, len(self.levels)))
        for count in np.unique(tokens):
            alike = np.flatnonzero(tokens == count)
            for part in blocks(len(alike), count, BATCH_TOKENS):
                outputs[alike[part]] = self._run(patches[alike[part], ahead + 1 - count :], ahead)
        return centres[..., None] + spreads[..., None] * np.sinh(outputs[:, :reach])

    def _run(self, past: Array, ahead: int) -> Array:
        count, behind, size = past.shape
        patches = np.concatenate([past, np.full((count, ahead, size), np.nan)], axis=1)
        is_present = ~np.isnan(patches)
        times = np.arange(-behind * size, ahead * size).reshape(-1, size)
        times = np.broadcast_to(times / self._settings["time_encoding_scale"], patches.shape)
        inputs = np.concatenate([times, np.nan_to_num(patches), is_present], 2, dtype=np.float32)
        x = self._embedded(inputs, "input_patch_embedding")
        x = np.insert(x, behind, self._weights["shared.weight"][self._config["reg_token_id"]], 1)
        is_seen = np.pad(
            is_present[:, :behind].any(axis=2), [(0, 0), (0, ahead + 1)], constant_values=True
        )
        for layer in range(self._config["num_layers"]):
            time, group, feed = (f"encoder.block.{layer}.layer.{part}" for part in range(3))
            x += self._attended(self._normed(x, f"{time}.layer_norm"), is_seen, time)
            x += self._linear(self._normed(x, f"{group}.layer_norm"), f"{group}.self_attention")
            hidden = self._linear(self._normed(x, f"{feed}.layer_norm"), f"{feed}.mlp.wi")
            x += self._linear(np.maximum(hidden, 0, out=hidden), f"{feed}.mlp.wo")
        last = self._normed(x[:, -ahead:], "encoder.final_layer_norm")
        outputs = self._embedded(last, "output_patch_embedding").reshape(count, ahead, -1, size)
        return outputs.transpose(0, 1, 3, 2).reshape(count, ahead * size, -1)

    def _attended(self, x: Array, is_seen: Array, name: str) -> Array:
        count, tokens, _ = x.shape
        queries, keys, values = (
            self._linear(x, f"{name}.self_attention.{part}")
            .reshape(count, tokens, self._config["num_heads"], -1)
            .transpose(0, 2, 1, 3)
            for part in "qkv"
        )
        scores = self._turned(queries) @ self._turned(keys).transpose(0, 1, 3, 2)
        scores = np.where(is_seen[:, None, None], scores, -np.inf)
        shares = softmax(scores.reshape(-1, tokens)).reshape(scores.shape)
        mixed = (shares @ values).transpose(0, 2, 1, 3).reshape(count, tokens, -1)
        return self._linear(mixed, f"{name}.self_attention.o")

    def _turned(self, heads: Array) -> Array:
        """Rotary position embedding."""
        first, second = np.split(heads, 2, axis=-1)
        rates = self._config["rope_theta"] ** -np.linspace(0, 1, first.shape[-1], endpoint=False)
        angles = np.outer(np.arange(heads.shape[2]), rates).astype(np.float32)
        cos, sin = np.cos(angles), np.sin(angles)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)

    def _embedded(self, x: Array, name: str) -> Array:
        hidden = np.maximum(self._linear(x, f"{name}.hidden_layer"), 0)
        output = self._linear(hidden, f"{name}.output_layer")
        return output + self._linear(x, f"{name}.residual_layer")

    def _normed(self, x: Array, name: str) -> Array:
        squares = (x * x).mean(axis=-1, keepdims=True) + self._config["layer_norm_epsilon"]
        return x / np.sqrt(squares) * self._weights[f"{name}.weight"]

    def _linear(self, x: Array, name: str) -> Array:
        output = x.reshape(-1, x.shape[-1]) @ self._weights[f"{name}.weight"].T
        if (bias := self._weights.get(f"{name}.bias")) is not None:
            output += bias
        return output.reshape(*x.shape[:-1], -1)
