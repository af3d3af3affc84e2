"""Laplacians, wavelet kernels, and exact and polynomial spectral transforms."""

from graphbench_mgnn.spectral.laplacian import normalized_laplacian
from graphbench_mgnn.spectral.resolutions import inverse_multiresolution, multiresolution

__all__ = ["inverse_multiresolution", "multiresolution", "normalized_laplacian"]
