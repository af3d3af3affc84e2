"""Fitted estimators as skops files, which name classes but hold no code."""

import copy
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

import skops.io

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, listed
from graphbench_mgnn.plugins import PACKAGE, PLUGIN_MODULE
from graphbench_mgnn.reach import is_tensor, parts_of, reachable

# Besides what skops trusts, and the method's own code, a file may name only what these define.
OF_SKLEARN = (
    "_loss calibration compose covariance cross_decomposition decomposition discriminant_analysis "
    "dummy ensemble feature_selection gaussian_process impute isotonic kernel_approximation "
    "kernel_ridge linear_model metrics model_selection multiclass naive_bayes neighbors "
    "neural_network pipeline preprocessing svm tree"
)
OF_OURS = "data.graphs methods pipeline.grakel pipeline.transforms"
COMPUTE_ONLY = (
    *(f"sklearn.{name}." for name in OF_SKLEARN.split()),
    *(f"{PACKAGE}.{name}." for name in OF_OURS.split()),
    *("scipy.sparse._csr.", "torch.nn.modules."),
)
CONTAINERS = {"collections.OrderedDict", "functools.partial", "numpy.dtype", "builtins.object"}


@dataclass
class StoredTensor:
    values: Array
    is_parameter: bool


def to_bytes(objects: Any) -> bytes:
    tensors = {
        id(one): StoredTensor(one.detach().cpu().numpy(), type(one).__name__ == "Parameter")
        for one in parts_of([objects])
        if is_tensor(one)
    }
    return bytes(skops.io.dumps(copy.deepcopy(objects, tensors) if tensors else objects))


def from_bytes(content: bytes, own_code: list[Any]) -> Any:
    """Load the objects. Whatever `own_code`, the method's factories, refers to is trusted."""
    own = {thing.__name__: thing for thing in _definitions(own_code)}
    names = skops.io.get_untrusted_types(data=content)
    renamed: dict[str, ModuleType] = {}
    foreign = []
    for name in names:
        module, _, last = name.rpartition(".")
        # A plugin's module has another name on every machine, or is the script itself.
        if last in own and module.startswith((own[last].__module__, PLUGIN_MODULE, "__main__")):
            if getattr(sys.modules.get(module), last, None) is not own[last]:
                setattr(renamed.setdefault(module, _copy_of(module)), last, own[last])
        elif not _only_computes(name):
            foreign.append(name)
    if foreign:
        raise InputError(f"it refers to {listed(foreign, 3)}, which its method doesn't define.")
    with ExitStack() as undo:
        for name, module_copy in renamed.items():
            undo.callback(sys.modules.update, {name: sys.modules.get(name, ModuleType(name))})
            sys.modules[name] = module_copy
        objects = skops.io.loads(content, trusted=names)
    stored = [one for one in parts_of([objects]) if isinstance(one, StoredTensor)]
    return copy.deepcopy(objects, {id(one): _tensor(one) for one in stored}) if stored else objects


def _definitions(code: list[Any]) -> Iterator[Any]:
    for thing in reachable(code):
        if isinstance(thing, type | FunctionType):
            yield thing
        elif hasattr(thing, "get_params") or hasattr(thing, "state_dict"):
            yield type(thing)


def _copy_of(name: str) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(vars(sys.modules.get(name, module)))
    return module


def _only_computes(name: str) -> bool:
    module, _, last = name.rpartition(".")
    if not name.startswith(COMPUTE_ONLY) or "test" in module:
        return name in {*CONTAINERS, f"{__name__}.StoredTensor"}
    # Not something that the module merely imports.
    return getattr(getattr(import_module(module), last, None), "__module__", None) == module


def _tensor(stored: StoredTensor) -> Any:
    from graphbench_mgnn.nn.weights import as_tensor

    return as_tensor(stored.values, stored.is_parameter)
