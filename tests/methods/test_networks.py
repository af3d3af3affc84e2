"""Each fast network beside its plain form, with the same weights."""

import networkx as nx
import numpy as np
import pytest
import torch
from torch.nn.functional import conv2d, leaky_relu
from torch_geometric.data import Batch
from torch_geometric.nn import GATConv, SimpleConv

from benchmarks.stock.networks import Convolutions, connectome_graphs
from graphbench_mgnn import evaluate, load_dataset, make_method
from graphbench_mgnn.methods.bnt import BrainNetworkTransformer
from graphbench_mgnn.methods.braingnn import Block
from graphbench_mgnn.methods.brainnetcnn import BrainNetCNN, EdgeToEdge
from graphbench_mgnn.methods.gat import OneHeadAttention
from graphbench_mgnn.methods.gcn import GCN
from graphbench_mgnn.methods.gin import GIN
from graphbench_mgnn.methods.sortpool import SortPoolDGCNN
from graphbench_mgnn.methods.spdnet import RectifiedLogarithm
from graphbench_mgnn.nn.batches import DenseBatches, SparseBatches
from graphbench_mgnn.nn.thresholds import strongest_positive
from graphbench_mgnn.pipeline.plan import Plan
from tests.cohorts import cohort


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(("name", "dense"), [("gcn", GCN), ("gin", GIN)])
def test_dense_convolutions_equal_pygs_sparse_ones(name, dense):
    dataset = cohort((3, 3), nodes=11)
    ours, plain = dense(11, 2, 11, hidden=4), Convolutions(name, 11, 2, hidden=4)
    torch.nn.init.normal_(ours.head[1].weight)
    plain.head.load_state_dict(ours.head.state_dict())
    for own, other in [(ours.first, plain.first), (ours.second, plain.second)]:
        if name == "gcn":
            other.load_state_dict(own.state_dict())
        else:
            other.nn[0].load_state_dict({"weight": own.weights.weight, "bias": own.bias})
            other.nn[3].load_state_dict(own.rest[2].state_dict())
    batch = DenseBatches(dataset.graphs, 0.2).take(Plan.of(np.arange(6)))
    expected = plain(Batch.from_data_list(connectome_graphs(dataset.matrices, 0.2)))
    torch.testing.assert_close(ours(batch), expected, atol=1e-4, rtol=1e-4)


def test_edge_to_edge_equals_two_convolutions():
    layer, edges = EdgeToEdge(5, 3, 4), torch.randn(2, 3, 5, 5)
    rows, columns = (one.weight.view(4, 5, 3).mT for one in (layer.rows, layer.columns))
    expected = conv2d(edges, rows[:, :, None], layer.rows.bias) + conv2d(edges, columns[..., None])
    found = layer(edges.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
    torch.testing.assert_close(found, leaky_relu(expected, 1 / 3))


def test_brainnetcnn_gives_the_same_block_by_block():
    network, matrices = BrainNetCNN(130, 2).eval(), torch.randn(3, 130, 130)
    torch.testing.assert_close(network(matrices), network.layers(matrices[..., None]))


def test_attention_equals_pygs_sparse_layer():
    ours, theirs = OneHeadAttention(4, 3), GATConv(4, 3)
    theirs.load_state_dict(
        {
            name: one.reshape(theirs.state_dict()[name].shape)
            for name, one in ours.state_dict().items()
        }
    )
    x, edges = torch.randn(1, 7, 4), (torch.rand(1, 7, 7) < 0.3).float()
    edges[0, 2] = 0  # a node that receives nothing attends to itself
    torch.testing.assert_close(ours(x, edges)[0], theirs(x[0], edges[0].T.nonzero().T))


def test_the_strongest_positive_edges_are_a_share_of_the_positive_ones():
    rising = torch.arange(-5.0, 11).view(4, 4)
    marks = strongest_positive(torch.stack([rising, rising.clamp(max=2), -rising.abs()]), 0.3)
    assert rising[marks[0]].tolist() == [8, 9, 10]
    assert marks.sum(dim=(1, 2)).tolist() == [3, 9, 0]


def test_transformer_has_orthonormal_centres_for_any_atlas():
    network = BrainNetworkTransformer(39, 3)
    centres = network.readout.centres
    torch.testing.assert_close(centres @ centres.T, torch.eye(39))
    assert network(torch.randn(2, 39, 39)).shape == (2, 3)


def test_sortpool_and_its_gradients_equal_plain_message_passing():
    dataset, network = cohort((2, 2), nodes=12), SortPoolDGCNN(12, 2, kept_nodes=10).eval()
    batch = SparseBatches(dataset.graphs, 0.3).take(Plan.of(np.arange(4)))
    x, outputs = batch.x, []
    for layer in network.layers:
        x = SimpleConv("mean", "self_loop")(layer(x), batch.edge_index).tanh()
        outputs.append(x)
    nodes = torch.cat(outputs, dim=1).view(4, 12, -1)
    kept = torch.stack([one[one[:, -1].argsort(descending=True)[:10]] for one in nodes])
    results = network(batch), network.head(network.per_node(kept).mT)
    torch.testing.assert_close(*results)
    weight = network.layers[0].weight
    torch.testing.assert_close(*(torch.autograd.grad(one.sum(), weight) for one in results))


def test_batches_of_different_sizes_equal_pygs():
    dataset, rows = load_dataset("synthetic", size=9, nodes=12), np.array([4, 0, 4, 7])
    found = SparseBatches(dataset.graphs).take(Plan.of(rows))
    expected = Batch.from_data_list([dataset[int(row)] for row in rows])
    for name in ("x", "edge_index", "edge_weight", "edge_attr", "batch", "ptr"):
        torch.testing.assert_close(found[name], expected[name])


def test_batches_of_connectomes_hold_the_strongest_edges():
    dataset = cohort((2, 2), nodes=11)
    batches, plan = SparseBatches(dataset.graphs, 0.2), Plan.of(np.array([3, 1]))
    for batch in (batches.take(plan), batches.take(plan)):  # found, then remembered
        for number, matrix in enumerate(dataset.matrices[plan.first]):
            edges = nx.from_numpy_array(np.abs(matrix)).edges(data="weight")
            expected = {(a, b) for a, b, _ in sorted(edges, key=lambda edge: -edge[2])[:11]}
            own = batch.edge_index[:, batch.batch[batch.edge_index[0]] == number] - 11 * number
            assert {(a, b) for a, b in own.T.tolist() if a < b} == expected


@pytest.mark.parametrize("name", ["gcn", "gin", "gat", "dgcnn", "dgcnn-sortpool"])
def test_padding_changes_no_prediction(name):
    dataset = load_dataset("synthetic", size=12, nodes=12)
    model = make_method(name, epochs=2).fit(dataset, dataset.labels)
    alone = [model.predict_proba(dataset[[row]])[0] for row in range(12)]
    np.testing.assert_allclose(model.predict_proba(dataset), alone, atol=1e-5)


def test_sortpool_learns_mutag(real_data):
    dataset = load_dataset("tu/MUTAG", real_data)
    scores = evaluate("dgcnn-sortpool", dataset, trials=0, jobs=1, progress=False).leaderboard
    assert scores.set_index("method")["accuracy"]["dgcnn-sortpool"] > 0.78  # the majority is 0.66


def test_spdnets_logarithm_has_the_true_gradient_and_a_finite_one_at_the_identity():
    def logarithm(root):
        return RectifiedLogarithm.apply(root @ root.mT)

    assert torch.autograd.gradcheck(logarithm, torch.randn(2, 4, 6).double().requires_grad_())
    identity = torch.eye(4, requires_grad=True)
    RectifiedLogarithm.apply(identity).sum().backward()
    torch.testing.assert_close(identity.grad, torch.ones(4, 4))


def test_braingnns_convolution_equals_a_loop_over_regions():
    block, x, edges = Block(5, 3, ratio=0.6), torch.randn(1, 5, 3), torch.rand(1, 5, 5).triu(1)
    *bases, shared = block.bases.weight.view(9, -1, 3)
    weights = [shared + sum(map(torch.mul, own, bases)) for own in block.membership.relu()]
    expected = []
    for region, row in enumerate(edges[0] + torch.eye(5)):
        shares = row[region:].softmax(dim=0)
        expected.append(sum(s * weights[j] @ x[0, j] for j, s in enumerate(shares, start=region)))
    scores = (torch.stack(expected) @ block.direction).sigmoid()
    pooled, _, kept, found = block(x, edges, torch.arange(5)[None])
    torch.testing.assert_close(found[0], scores)
    assert kept[0].tolist() == scores.argsort(descending=True)[:3].tolist()
    torch.testing.assert_close(pooled[0], (torch.stack(expected) * scores[:, None])[kept[0]])
