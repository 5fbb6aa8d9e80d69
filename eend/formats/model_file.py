"""The model file: safetensors weights, with the settings needed to use them in its header.

Nothing in it is ever run.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from eend.config import Config
from eend.errors import InputError, refuse_newer
from eend.formats.atomic import atomic_path
from eend.formats.settings import build

VERSION = 2  # adds settings, whose defaults are what version 1 meant
_SECTIONS = ("features", "model", "decoding", "clustering")


def not_a_model(path: Path) -> InputError:
    return InputError(f"{path}: damaged, or not a cb-eend model; give a model file from the recipe")


def write_model_file(path: Path, config: Config, weights: dict[str, np.ndarray]) -> None:
    settings = {name: asdict(getattr(config, name)) for name in _SECTIONS}
    header = {"cb-eend": json.dumps({"version": VERSION, "settings": settings})}
    with atomic_path(path) as scratch:
        scratch.write_bytes(safetensors.numpy.save(weights, header))


def read_model_file(path: Path) -> tuple[Config, dict[str, np.ndarray]]:
    """Of the configuration, only the sections in ``_SECTIONS`` are the model's."""
    if not path.is_file():
        raise InputError(f"{path}: no such model file; give a .safetensors file from the recipe")
    try:
        with safetensors.safe_open(path, "np") as file:
            header = json.loads(file.metadata()["cb-eend"])
            refuse_newer(path, header["version"], VERSION)
            config, names = build(Config, header["settings"], path), file.keys()
            weights = {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise not_a_model(path) from error
    if not all(np.isfinite(weight).all() for weight in weights.values()):
        raise InputError(f"{path}: some weights are not finite; use an earlier epoch's model")
    return config, weights


def with_settings_of(path: Path, config: Config) -> Config:
    """``config``, with the sections that a model file holds taken from that file."""
    stored = read_model_file(path)[0]
    return replace(config, **{name: getattr(stored, name) for name in _SECTIONS})
