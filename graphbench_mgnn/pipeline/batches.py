"""Batches of graphs for neural networks, built when they are needed."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.utils import to_dense_adj, to_dense_batch

from graphbench_mgnn.data.dataset import node_features, to_pyg
from graphbench_mgnn.data.graphs import Graphs, strongest_edges
from graphbench_mgnn.errors import require_choice
from graphbench_mgnn.pipeline.plan import Plan


@dataclass
class SparseBatches:
    """PyG batches with `x`, `edge_index`, `edge_weight` (absolute), `edge_attr` and `batch`.

    A connectome keeps its strongest edges, and its `node_features` are its rows (`profile`) or
    its degrees. Other graphs keep their edges, and have one-hot labels or degrees.
    """

    graphs: Graphs
    density: float = 0.2
    node_features: str = "profile"

    def __post_init__(self) -> None:
        require_choice("node_features", self.node_features, ("profile", "degree"))

    def take(self, plan: Plan) -> Data:
        if self.graphs.share_nodes:  # mixed before thresholding, so that the density holds
            return self.from_matrices(plan.apply(self.graphs.matrices))
        return self._from_list(Batch.from_data_list([self._listed[row] for row in plan.first]))

    @cached_property
    def _listed(self) -> list[Data]:
        count = self.graphs.node_label_count
        return [to_pyg(one, node_features(one, count)) for one in self.graphs.thresholded(1)]

    def from_matrices(self, matrices: Tensor) -> Data:
        kept = torch.from_numpy(strongest_edges(matrices.detach().numpy(), self.density))
        if self.node_features == "profile":
            return self._from_dense(matrices, matrices * kept)
        return self._from_dense(kept.sum(-1, keepdim=True).float(), matrices * kept)

    def _from_list(self, batch: Data) -> Data:
        return batch

    def _from_dense(self, x: Tensor, adjacency: Tensor) -> Data:
        count, nodes, _ = adjacency.shape
        graph, source, target = adjacency.nonzero(as_tuple=True)
        weights = adjacency[graph, source, target]
        return Batch(
            x=x.flatten(0, 1),
            edge_index=torch.stack([source, target]) + graph * nodes,
            edge_weight=weights.abs(),
            edge_attr=weights[:, None],
            batch=torch.arange(count).repeat_interleave(nodes),
            ptr=torch.arange(count + 1) * nodes,
        )


class DenseBatches(SparseBatches):
    """The same graphs for PyG's dense layers: `x` (B, N, F), signed `adj` (B, N, N) and `mask`."""

    def _from_list(self, batch: Data) -> Data:
        x, mask = to_dense_batch(batch.x, batch.batch)
        adjacency = to_dense_adj(batch.edge_index, batch.batch, batch.edge_attr[:, 0])
        return Data(x=x, adj=adjacency, mask=mask)

    def _from_dense(self, x: Tensor, adjacency: Tensor) -> Data:
        return Data(x=x, adj=adjacency, mask=torch.ones(x.shape[:2], dtype=torch.bool))
