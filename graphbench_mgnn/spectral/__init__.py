"""Laplacians, wavelet kernels, and exact and polynomial spectral transforms."""

from graphbench_mgnn.spectral.filterbank import FilterBank, hammond_bank
from graphbench_mgnn.spectral.laplacian import normalized_laplacian
from graphbench_mgnn.spectral.mesh import Mesh, band_widths, bank_of_widths
from graphbench_mgnn.spectral.resolutions import inverse_multiresolution, multiresolution
from graphbench_mgnn.spectral.sparse_laplacian import graph_laplacian, line_graph_laplacian
from graphbench_mgnn.spectral.wavelets import WaveletTransform, wavelet_descriptors

__all__ = [
    "FilterBank",
    "Mesh",
    "WaveletTransform",
    "band_widths",
    "bank_of_widths",
    "graph_laplacian",
    "hammond_bank",
    "inverse_multiresolution",
    "line_graph_laplacian",
    "multiresolution",
    "normalized_laplacian",
    "wavelet_descriptors",
]
