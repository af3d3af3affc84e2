from torch import Tensor, nn
from torch_geometric.nn import DenseGINConv

from graphbench_mgnn.pipeline.convolutions import DEFAULTS, SPACE, ConvolutionClassifier
from graphbench_mgnn.registry import register_method


@register_method(
    "gin",
    inputs="dense",
    space=SPACE,
    defaults=DEFAULTS,
    citation="Xu et al. (2019), How powerful are graph neural networks?",
)
class GIN(ConvolutionClassifier):
    """Graph isomorphism network: a perceptron on the sum of each node and its neighbours."""

    def convolution(self, inputs: int, outputs: int) -> nn.Module:
        perceptron = nn.Sequential(
            nn.Linear(inputs, outputs), nn.ReLU(), nn.Linear(outputs, outputs)
        )
        layer: nn.Module = DenseGINConv(perceptron, train_eps=True)
        return layer

    def edges(self, adjacency: Tensor) -> Tensor:
        return adjacency.detach().sign()  # unweighted, but an anticorrelated region is subtracted
