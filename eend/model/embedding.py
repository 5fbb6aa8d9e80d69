"""The output for any number of speakers: how many talk in each frame, and whose voice it is.

Each frame has two embeddings in one space. The local one comes from the trunk, and is independent
of the rest of the chunk, as clustering needs. The pooled one is a mean of the local ones over the
frames that the encoder takes for the same speaker, so it is steady and changes sharply at a turn.
Where two talk at once, it is trained to lie between them.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize, softplus

from eend.config import ModelConfig
from eend.model.hardware import autocast

NUM_COUNTS = 3  # nobody, one speaker, or several
_KEY_SIZE = 48
_COUNT_WEIGHT, _LOCAL_WEIGHT, _POOLED_WEIGHT = 3.0, 0.3, 0.1
_CHUNK_SCALE, _IDENTITY_SCALE, _MARGIN = 12.0, 30.0, 0.2
_WINDOW_OUTPUT_FRAMES = 8, 20
_POOLED_STRIDE = 12
_CONTRASTING_WEIGHT, _CLASSIFYING_WEIGHT, _BATCH_SCALE = 2.0, 0.5, 15.0


def split_outputs(outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The count's logits, the local embedding and the pooled embedding."""
    local, pooled = outputs[..., NUM_COUNTS:].chunk(2, -1)
    return outputs[..., :NUM_COUNTS], local, pooled


class EmbeddingOutput(nn.Linear):
    """``identities`` has a vector for each training speaker; a model file does not keep them."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config.width, NUM_COUNTS + 1 + 2 * _KEY_SIZE)
        self.embedding_size = config.embedding_size
        self.identities: nn.Parameter | None = None

    def add_identities(self, count: int) -> None:
        start = torch.randn(count, self.embedding_size, generator=torch.Generator().manual_seed(0))
        # Nearly equal class vectors give no random gradients before each speaker is first drawn.
        self.identities = nn.Parameter(0.02 + 0.002 * start)

    def read(self, hidden: Tensor, local: Tensor, valid: Tensor | None) -> Tensor:
        sizes = NUM_COUNTS, 1, _KEY_SIZE, _KEY_SIZE
        counts, reach, queries, keys = self(hidden).split(sizes, -1)
        places = torch.arange(hidden.shape[-2], device=hidden.device)
        distances = (places[:, None] - places).abs().log1p()
        scores = (queries * _KEY_SIZE**-0.5) @ keys.mT - softplus(reach + 1) * distances
        if valid is not None:
            scores = scores.masked_fill(~valid[:, None], -torch.inf)
        pooled = scores.softmax(-1) @ local
        return torch.cat([counts, local.expand_as(pooled), pooled], -1)

    def loss(
        self, outputs: Tensor, labels: Tensor, weights: Tensor, identities: Tensor | None = None
    ) -> Tensor:
        """``identities`` (batch, speakers) says who each column is among the training speakers."""
        counts, local, pooled = split_outputs(outputs)
        labels = labels * weights[..., None]
        talking = labels.sum(-1, keepdim=True)
        targets = talking.clamp(max=NUM_COUNTS - 1).long().expand(*counts.shape[:-1], 1)
        counting = -counts.log_softmax(-1).gather(-1, targets)[..., 0] * weights
        chances = _against_centroids(local, pooled, labels).log_softmax(-1)
        attributing = -(chances * labels / talking.clamp(min=1)).sum(-1)
        total = (_COUNT_WEIGHT * counting + attributing).sum(-1)
        if identities is None:
            return total
        alone = labels * (talking == 1)
        return total + self._identity_loss(local[-1], pooled[-1], alone, identities)

    def _identity_loss(
        self, local: Tensor, pooled: Tensor, alone: Tensor, identities: Tensor
    ) -> Tensor:
        """On windows of local embeddings and on single pooled ones.

        Contrast within the batch teaches from the first step. Classification, by an
        additive-margin softmax, sets each voice against thousands.
        """
        picked = alone[:, _POOLED_STRIDE // 2 :: _POOLED_STRIDE]
        vectors, speakers = [pooled[:, _POOLED_STRIDE // 2 :: _POOLED_STRIDE]], [picked.argmax(-1)]
        weights = [picked.sum(-1) * _POOLED_STRIDE * _POOLED_WEIGHT]
        for size in (size for size in _WINDOW_OUTPUT_FRAMES if size <= alone.shape[1]):
            frames, speaker = alone.unfold(1, size, size).sum(-1).max(-1)
            mask = alone.unfold(1, size, size).take_along_dim(speaker[..., None, None], 2)
            windows = local[:, : frames.shape[1] * size].unflatten(1, (-1, size))
            vectors.append((mask @ windows)[:, :, 0])
            speakers.append(speaker)
            weights.append(
                frames * (frames >= size // 2) * _LOCAL_WEIGHT / len(_WINDOW_OUTPUT_FRAMES)
            )
        columns, weight = torch.cat(speakers, 1), torch.cat(weights, 1)
        targets = identities.gather(1, columns)
        units = normalize(torch.cat(vectors, 1), dim=-1, eps=1e-6)
        contrast = _contrastive_loss(units, targets, alone.mT @ local, identities)
        if units.is_cuda:  # leaving out those with no weight would make the host wait
            losses = self._margin_softmax(units.flatten(0, 1), targets.flatten()).view_as(weight)
        else:
            used = weight > 0
            losses = weight.masked_scatter(used, self._margin_softmax(units[used], targets[used]))
        return ((_CLASSIFYING_WEIGHT * losses + _CONTRASTING_WEIGHT * contrast) * weight).sum(-1)

    def _margin_softmax(self, units: Tensor, targets: Tensor) -> Tensor:
        assert self.identities is not None
        identities = normalize(self.identities, dim=-1)
        with autocast(units.device):
            logits = linear(units * _IDENTITY_SCALE, identities)
        # The logits are bounded, so their exponentials can be summed as they are, in place.
        rivals = logits.scatter_(1, targets[:, None], -torch.inf).exp_().sum(1).float()
        true = _IDENTITY_SCALE * ((units * identities[targets]).sum(1) - _MARGIN)
        return softplus((rivals + 1e-20).log() - true)

    def validation_activity(self, outputs: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """With the labels' centroids in place of those that clustering would find."""
        counts, local, pooled = split_outputs(outputs)
        scores = _against_centroids(local, pooled, labels * weights[..., None])
        ranks = scores.argsort(-1, descending=True).argsort(-1)
        return (ranks < counts.argmax(-1, keepdim=True)).float()


def _against_centroids(local: Tensor, pooled: Tensor, labels: Tensor) -> Tensor:
    """Logits (..., time, speakers) of each pooled embedding, among the chunk's true speakers."""
    shares = labels * torch.where(labels.sum(-1, keepdim=True) == 1, 1.0, 0.05)
    centroids = normalize(shares.mT @ local, dim=-1, eps=1e-6)
    cosines = normalize(pooled, dim=-1, eps=1e-6) @ centroids.mT
    return _CHUNK_SCALE * cosines - 100 * (labels.sum(-2, keepdim=True) == 0)


def _contrastive_loss(units: Tensor, targets: Tensor, sums: Tensor, identities: Tensor) -> Tensor:
    """Each unit vector (batch, vectors) must pick its speaker's centroid in another chunk.

    The rivals are all other speakers of the batch, those of its own chunk included.
    """
    heard = sums.any(-1).flatten()
    logits = _BATCH_SCALE * units @ normalize(sums, dim=-1, eps=1e-6).flatten(0, 1).T
    same = (targets[..., None] == identities.flatten()) & heard
    chunks = torch.arange(len(units), device=units.device)
    elsewhere = chunks[:, None, None] != chunks.repeat_interleave(sums.shape[1])
    right = logits.masked_fill(~(same & elsewhere), -1e4).logsumexp(-1)
    wrong = logits.masked_fill(same | ~heard, -1e4).logsumexp(-1)
    return softplus(wrong - right) * (same & elsewhere).any(-1)
