"""What `gcn`, `gin` and `gat` share: all but the convolution itself."""

import torch
from optuna.distributions import FloatDistribution
from torch import Tensor, nn
from torch_geometric.data import Data

from graphbench_mgnn.data.graphs import DENSITIES
from graphbench_mgnn.spectral.correlation import tamed

SPACE = {
    "density": (0.02, *DENSITIES),
    "hidden": [16, 32, 64],
    "lr": FloatDistribution(1e-4, 1e-2, log=True),
    "weight_decay": FloatDistribution(1e-6, 1e-2, log=True),
    "dropout": FloatDistribution(0.0, 0.5),
}
DEFAULTS = {"density": 0.05, "weight_decay": 1e-4, "max_epochs": 30, "patience": 8}
PER_REGION = 8


class ConvolutionClassifier(nn.Module):
    """Two graph convolutions, whose outputs are both read out.

    Regions are the same in every connectome, so their embeddings are concatenated, as in BrainGB.
    Other graphs' nodes are summed and averaged.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int,
        num_nodes: int | None = None,
        hidden: int = 32,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        self.first = self.convolution(in_channels, hidden)
        self.second = self.convolution(hidden, hidden)
        self.per_region = nn.Linear(2 * hidden, PER_REGION) if num_nodes else None
        width = num_nodes * PER_REGION if num_nodes else 4 * hidden
        self.head = readout_classifier(width, 2 * hidden, num_classes, dropout)

    def convolution(self, inputs: int, outputs: int) -> nn.Module:
        raise NotImplementedError

    def edges(self, adjacency: Tensor) -> Tensor:
        """What the convolution is given, from the signed weights."""
        return adjacency

    def forward(self, batch: Data) -> Tensor:
        edges = self.edges(batch.adj)
        first = self.first(tamed(batch.x), edges).relu()
        x = torch.cat([first, self.second(first, edges).relu()], dim=2)
        if self.per_region is not None:
            pooled = self.per_region(x).flatten(1)
        else:
            total = (x * batch.mask[:, :, None]).sum(dim=1)
            pooled = torch.cat([total, total / batch.mask.sum(dim=1, keepdim=True)], dim=1)
        logits: Tensor = self.head(pooled)
        return logits


def readout_classifier(width: int, hidden: int, classes: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        # An epoch is only a few batches, so the running statistics have to follow quickly.
        nn.BatchNorm1d(width, momentum=0.5),
        nn.Linear(width, hidden),
        nn.LeakyReLU(0.2),
        nn.Dropout(dropout),
        nn.Linear(hidden, classes),
    )
