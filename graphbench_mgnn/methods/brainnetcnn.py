import torch
from torch import Tensor, nn

from graphbench_mgnn.registry import register_method

SLOPE = 1 / 3
EDGE_LAYERS = 5
CPU_BLOCK_ENTRIES = 50_000  # of the matrices whose edge layers stay in the processor's cache


class EdgeToEdge(nn.Module):
    """A cross-shaped filter: edge (i, j) gets a weighted sum of row i and one of column j."""

    def __init__(self, nodes: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.rows = nn.Linear(nodes * inputs, outputs)
        self.columns = nn.Linear(nodes * inputs, outputs, bias=False)

    def forward(self, edges: Tensor) -> Tensor:
        """Edges are (B, N, N, channels)."""
        rows, columns = self.rows(edges.flatten(2)), self.columns(edges.transpose(1, 2).flatten(2))
        return nn.functional.leaky_relu_(rows[:, :, None] + columns[:, None], SLOPE)


@register_method(
    "brainnetcnn",
    inputs="matrices",
    space={"lr": [1e-4, 1e-3], "dropout": [0.5, 0.2]},
    defaults={"lr": 1e-4, "weight_decay": 5e-4, "batch_size": 14, "patience": 15},
    heavy=True,
    citation="Kawahara et al. (2017), BrainNetCNN: convolutional neural networks for brain "
    "networks",
)
class BrainNetCNN(nn.Module):
    """Two edge-to-edge layers, edge-to-node, node-to-graph, and a fully connected classifier."""

    def __init__(self, num_nodes: int, num_classes: int, dropout: float = 0.5) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            EdgeToEdge(num_nodes, 1, 32),
            EdgeToEdge(num_nodes, 32, 32),
            *(nn.Flatten(2), nn.Linear(num_nodes * 32, 64), nn.LeakyReLU(SLOPE)),
            *(nn.Flatten(1), nn.Linear(num_nodes * 64, 256), nn.LeakyReLU(SLOPE)),
            *(nn.Dropout(dropout), nn.Linear(256, 128), nn.LeakyReLU(SLOPE)),
            *(nn.Dropout(dropout), nn.Linear(128, 30), nn.LeakyReLU(SLOPE)),
            nn.Linear(30, num_classes),
        )

    def forward(self, matrices: Tensor) -> Tensor:
        fitting = max(1, CPU_BLOCK_ENTRIES // matrices[0].numel())
        blocks = matrices[..., None].split(fitting if matrices.is_cpu else len(matrices))
        nodes = torch.cat([self.layers[:EDGE_LAYERS](block) for block in blocks])
        logits: Tensor = self.layers[EDGE_LAYERS:](nodes)
        return logits
