"""Dynamic Graph CNN: each layer links every node to its nearest neighbours in feature space."""

from dataclasses import dataclass, field

import torch
from optuna.distributions import FloatDistribution
from torch import Tensor, nn
from torch_geometric.data import Data

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.compression import compress_weights
from graphbench_mgnn.data.traits import NODE_FEATURES
from graphbench_mgnn.nn.batches import DenseBatches
from graphbench_mgnn.nn.convolutions import readout_classifier
from graphbench_mgnn.pipeline.plan import Plan
from graphbench_mgnn.pipeline.representations import Representation
from graphbench_mgnn.registry import register_method


class DynamicEdgeConv(nn.Module):
    """max over neighbours j of LeakyReLU(Θ·(x_j − x_i) + Φ·x_i).

    The activation is monotone, so the maximum moves inside it and no per-edge tensor is needed.
    """

    def __init__(self, inputs: int, outputs: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.theta, self.phi = nn.Linear(inputs, outputs, bias=False), nn.Linear(inputs, outputs)

    def forward(self, x: Tensor, mask: Tensor, nearest: Tensor | None = None) -> Tensor:
        if nearest is None:
            nearest = _nearest(x.detach(), mask, self.neighbours)
        messages = self.theta(x)
        return nn.functional.leaky_relu(_largest(messages, nearest) - messages + self.phi(x), 0.2)


def _nearest(x: Tensor, mask: Tensor, count: int) -> Tensor:
    """(graphs, nodes, count) neighbours. Of equally near nodes, the earlier wins."""
    norms = x.square().sum(dim=2).masked_fill(~mask, torch.inf)
    distances = (norms[:, :, None] + norms[:, None, :]).baddbmm_(x, x.mT, alpha=-2)
    nodes = torch.arange(x.shape[1], dtype=torch.int32, device=x.device)
    keys, tag = _tagged(distances, nodes)
    if keys.is_cpu:
        keys.numpy().sort()  # vectorised, and several times faster than PyTorch's `topk`
    else:
        keys = keys.sort().values
    nearest = keys[:, :, :count] & tag
    if mask.all():
        return nearest
    # In a graph with fewer nodes than neighbours, a node stands in for the padding.
    is_real = (nodes[:count] < mask.sum(dim=1)[:, None, None]) & mask[:, :, None]
    return nearest.where(is_real, nodes[:, None])


def _largest(messages: Tensor, nearest: Tensor) -> Tensor:
    """For each node and channel, the largest of its neighbours' messages."""
    graphs, nodes, channels = (torch.arange(size).to(nearest) for size in messages.shape)
    values, starts = messages.detach(), len(nodes) * graphs[:, None, None]
    keys, tag = _tagged(values - values.amin(dim=1, keepdim=True), nodes[:, None])
    received = keys.flatten(0, 1).index_select(0, (starts + nearest).permute(2, 0, 1).flatten())
    senders = received.view(-1, *keys.shape).amax(dim=0).bitwise_and_(tag)
    places = (starts * len(channels) + channels).add(senders, alpha=len(channels))
    return messages.flatten().index_select(0, places.flatten()).view_as(messages)  # beats `gather`


def _tagged(values: Tensor, nodes: Tensor) -> tuple[Tensor, int]:
    """Overwrite the last bits of non-negative floats with their nodes, and give those bits' mask.

    The results are integers in the same order, to about five digits. Sorting or comparing them is
    far quicker than keeping track of positions.
    """
    tag = 2 ** max(8, (len(nodes) - 1).bit_length()) - 1
    return values.float().view(torch.int32).bitwise_and_(~tag).bitwise_or_(nodes), tag


@dataclass
class NeighbourBatches(DenseBatches):
    """Connectomes come with the first layer's neighbours, which training doesn't change."""

    neighbours: int = 10
    _known: dict[tuple[int, int, float], Tensor] = field(default_factory=dict, init=False)

    def take(self, plan: Plan) -> Data:
        batch, samples = super().take(plan), plan.samples()
        if self.graphs.share_nodes:
            for one, x, mask in zip(samples, batch.x, batch.mask, strict=True):
                if one not in self._known:  # alone, so that no rounding depends on its batch
                    self._known[one] = _nearest(x[None], mask[None], self.neighbours)
            batch.nearest = torch.cat([self._known[one] for one in samples])
        return batch

    def _thresholded(self, matrices: Tensor, thresholds: Array) -> Data:
        if self.node_features == "degree":
            return super()._thresholded(matrices, thresholds)
        return self._from_dense(compress_weights(matrices), matrices)  # the edges go unused


@register_method(
    "dgcnn",
    inputs=Representation(NeighbourBatches, "dense"),
    space={
        "hidden": [16, 32],
        "neighbours": [5, 10, 20],
        "node_features": ["degree", "profile"],
        "lr": FloatDistribution(3e-4, 1e-2, log=True),
        "dropout": FloatDistribution(0.0, 0.5),
    },
    defaults={"lr": 3e-3, "max_epochs": 30, "patience": 8},
    sets=["paper"],
    citation="Wang et al. (2019), Dynamic Graph CNN for learning on point clouds",
)
class DGCNN(nn.Module):
    """Two dynamic edge convolutions, then mean and max pooling."""

    uses = (NODE_FEATURES,)

    def __init__(
        self,
        in_channels: int,
        num_classes: int,
        hidden: int = 32,
        neighbours: int = 10,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        self.first = DynamicEdgeConv(in_channels, hidden, neighbours)
        self.second = DynamicEdgeConv(hidden, hidden, neighbours)
        self.head = readout_classifier(4 * hidden, 2 * hidden, num_classes, dropout)

    def forward(self, batch: Data) -> Tensor:
        first = self.first(batch.x, batch.mask, batch.get("nearest"))
        x, real = torch.cat([first, self.second(first, batch.mask)], dim=2), batch.mask.to(first)
        mean = (real[:, None] @ x)[:, 0] / real.sum(dim=1, keepdim=True)
        if not batch.mask.all():
            x = x.masked_fill(~batch.mask[:, :, None], -torch.inf)
        logits: Tensor = self.head(torch.cat([mean, x.max(dim=1).values], dim=1))
        return logits
