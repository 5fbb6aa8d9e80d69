"""A network with the settings that it is used with, to and from its file."""

from dataclasses import dataclass, field
from pathlib import Path

import torch

from eend.config import ClusteringConfig, Config, DecodingConfig, FeatureConfig
from eend.formats.model_file import not_a_model, read_model_file, write_model_file
from eend.model.network import Network


@dataclass(frozen=True)
class Model:
    network: Network
    features: FeatureConfig
    decoding: DecodingConfig
    clustering: ClusteringConfig = field(default_factory=ClusteringConfig)


def save_model(path: Path, model: Model) -> None:
    config = Config(
        model.features, model.network.config, decoding=model.decoding, clustering=model.clustering
    )
    weights = {name: w.cpu().contiguous().numpy() for name, w in model.network.state_dict().items()}
    weights.pop("output.identities", None)  # only training needs them
    write_model_file(path, config, weights)


def load_model(path: Path) -> Model:
    """Load onto the CPU, ready for inference."""
    config, weights = read_model_file(path)
    with torch.device("meta"):  # a header alone must not be able to claim memory
        network = Network(config.model, config.features.num_bins)
    tensors = {name: torch.tensor(weight, dtype=torch.float32) for name, weight in weights.items()}
    try:
        network.load_state_dict(tensors, assign=True)
    except RuntimeError as error:
        raise not_a_model(path) from error
    return Model(network.eval(), config.features, config.decoding, config.clustering)
