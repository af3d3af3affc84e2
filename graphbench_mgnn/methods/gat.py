import torch
from torch import Tensor, nn
from torch_geometric.nn import DenseGATConv

from graphbench_mgnn.nn.convolutions import DEFAULTS, SPACE, ConvolutionClassifier
from graphbench_mgnn.registry import register_method


class OneHeadAttention(DenseGATConv):  # type: ignore[misc]
    """PyG's dense layer without its axis of heads, along which the softmax is far slower."""

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        x = self.lin(x)
        sent, received = (x @ weights.flatten() for weights in (self.att_src, self.att_dst))
        scores = nn.functional.leaky_relu_(sent[:, None] + received[..., None], self.negative_slope)
        absent = 1 - edges
        absent.diagonal(dim1=1, dim2=2).zero_()
        attention = scores.sub(absent, alpha=torch.finfo(x.dtype).max).softmax(dim=2)
        outputs: Tensor = attention @ x + self.bias
        return outputs


@register_method(
    "gat",
    inputs="dense",
    space=SPACE,
    defaults=DEFAULTS,
    citation="Veličković et al. (2018), Graph attention networks",
)
class GAT(ConvolutionClassifier):
    """Graph attention: each node learns how much to take from each neighbour."""

    def convolution(self, inputs: int, outputs: int) -> nn.Module:
        return OneHeadAttention(inputs, outputs)
