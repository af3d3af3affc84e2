"""An example of a contributed method. Copy this file; nothing else needs editing."""

from optuna.distributions import FloatDistribution
from sklearn.linear_model import RidgeClassifier

from graphbench_mgnn import register_method
from graphbench_mgnn.pipeline.transforms import standardized_span


@register_method(
    "ridge-example",
    transform=standardized_span,  # optional: scales the edges, and makes the fits fast
    space={"alpha": FloatDistribution(1e-1, 1e6, log=True)},
    citation="Hoerl and Kennard (1970), Ridge regression",
)
def ridge(alpha: float = 1e3) -> RidgeClassifier:
    """Ridge regression on standardised edges."""
    return RidgeClassifier(alpha=alpha)
