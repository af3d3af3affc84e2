"""The code, values and files that go into a method, as texts that can be hashed.

- An imported module counts by its source, with that of the modules that it imports. Installed
  libraries count by name alone, and so does the evaluator, which has a version number.
- A plugin file, script or notebook holds other things too. There, only the functions and classes
  that the method uses count.
- So do the module-level values that those use, such as a constant or a pretrained encoder.
"""

import ast
import dis
import hashlib
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path, PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import xxhash

from graphbench_mgnn import sources
from graphbench_mgnn.evaluation import definitions
from graphbench_mgnn.pipeline.representations import is_pyg_transform
from graphbench_mgnn.plugins import PACKAGE, PLUGIN_MODULE, is_users
from graphbench_mgnn.reach import closure_values, nested_code

PLAIN = (type(None), str, bytes, int, float, complex, range, PurePath)
METHOD_CODE = ("methods", "nn", "pipeline", "spectral")  # the rest of this package is the evaluator
WEIGHTS = re.compile(r".+\.(pt|pth|ckpt|safetensors|bin|onnx|h5|npy|npz|pkl|pickle|joblib|skops)")
# What Python, scikit-learn and PyG add to a class, in part only once it is used.
ADDED_MEMBER = re.compile(r"_(abc|sklearn|orig|jinja)_.*|set_\w+_request")
GENERATED_MODULES = ("_propagate", "_edge_updater")


class Ingredients:
    """`texts` describes the given things, and all that they use.

    `packages` names the installed packages that count by their source all the same.
    """

    def __init__(self, things: list[Any], packages: Iterable[str] = ()) -> None:
        self.packages = set(packages)
        self.texts: list[str] = []
        self.files: list[Path] = []
        self.seen: dict[int, tuple[int, Any]] = {}
        self.add(things)
        for file in sources.with_imports(self.files, self.counts):
            self.texts.append(sources.essence(tree := sources.syntax_tree(file)))
            if not _is_built_in(file):
                self.add_checkpoints(_strings(tree), file.parent)

    def counts(self, file: Path) -> bool:
        """Whether a file is a method's code, rather than a library's or the evaluator's."""
        return _is_built_in(file) or is_users(file) or sources.library_of(file) in self.packages

    def add(self, thing: Any) -> None:
        if isinstance(thing, PLAIN):
            self.texts.append(ascii(str(thing) if isinstance(thing, PurePath) else thing))
            self.add_checkpoints([str(thing)] if isinstance(thing, str | PurePath) else [])
        elif isinstance(thing, tuple):
            self.texts.append(f"{len(thing)} items")
            for item in thing:
                self.add(item)
        elif id(thing) in self.seen:
            self.texts.append(f"again {self.seen[id(thing)][0]}")
        else:
            self.seen[id(thing)] = len(self.seen), thing  # kept, so that its id stays its own
            self.add(self.parts(thing))

    def add_checkpoints(self, names: Iterable[str], beside: Path = Path()) -> None:
        """Count the files of weights among these names. Any other may be a log that code writes."""
        for name in filter(WEIGHTS.fullmatch, names):
            self.texts += named_files(name) or named_files(beside / name)

    def parts(self, thing: Any) -> Any:
        """What stands for a thing: its items, its code, its state or just its name."""
        if isinstance(thing, list | Mapping):
            return tuple(thing.items() if isinstance(thing, Mapping) else thing)
        if isinstance(thing, set | frozenset):
            return tuple(sorted(thing, key=str))
        if isinstance(thing, partial):
            return thing.func, thing.args, thing.keywords, _files_in(*thing.keywords.values())
        if isinstance(thing, MethodType):
            return thing.__func__, thing.__self__
        if isinstance(thing, property | cached_property):
            return thing.fget if isinstance(thing, property) else thing.func
        if isinstance(thing, ModuleType):
            self.is_own(vars(thing))
            return thing.__name__
        if isinstance(thing, FunctionType) and self.is_own(thing.__globals__):
            return self.function(thing)
        if isinstance(thing, type) and self.is_own(_home(thing)):
            return thing.__bases__, _members(thing)
        if hasattr(thing, "__qualname__"):  # a library's, which may wrap one of the user's
            wrapped = getattr(thing, "__wrapped__", None)
            return wrapped or (package_of(thing), thing.__qualname__)
        is_own = self.is_own(_home(type(thing)))
        return type(thing), _state(thing, is_own)

    def is_own(self, module: Mapping[str, Any]) -> bool:
        """Whether a module is the user's. Notes its file, if that counts as a whole."""
        name, file = module.get("__name__") or "__main__", module.get("__file__")
        if name == "__main__" or name.startswith(PLUGIN_MODULE):
            return True
        if not file:
            return name not in sys.modules
        if self.counts(Path(file)):
            self.files.append(Path(file))
        return is_users(Path(file))

    def function(self, function: FunctionType) -> Any:
        """Its code, its defaults, and the values that it uses from outside."""
        codes, module = list(nested_code(function.__code__)), function.__globals__
        steps = [step for code in codes for step in dis.get_instructions(code)]
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = {name: module[name] for name in sorted(names - {"__file__"}) if name in module}
        used |= closure_values(function)
        attributes = sorted({name for code in codes for name in code.co_names})
        for name, value in list(used.items()):
            if isinstance(value, ModuleType) and self.is_own(held := vars(value)):
                used |= {f"{name}.{one}": held[one] for one in attributes if one in held}

        file = Path(module.get("__file__") or "notebook").absolute()
        definition = definitions.definition(codes[0])
        imports = sources.imported_modules(definition) if definition else attributes
        self.files += [
            one for name in imports for one in sources.module_files(name, file) if self.counts(one)
        ]
        if names & {"globals", "eval"}:  # it may use anything in its file
            self.files.append(file)
        constants = [one for code in codes for one in code.co_consts if isinstance(one, str)]
        self.add_checkpoints(constants, file.parent)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        code = sources.essence(definition) if definition else definitions.as_compiled(codes[0])
        return code, defaults, _files_in(*defaults), used


def named_files(value: Any) -> list[str]:
    """The hash of the file that a value names or, for a folder's path, of the weights in it."""
    with suppress(OSError, ValueError, RuntimeError):  # not a path at all
        if isinstance(value, str | PurePath) and (path := Path(value).expanduser()).exists():
            if path.is_file():
                return [_file_hash(path)]
            files = sorted(path.glob("*")) if str(value) else []
            return [
                _file_hash(one) for one in files if WEIGHTS.fullmatch(one.name) and one.is_file()
            ]
    return []


def _files_in(*values: Any) -> tuple[str, ...]:
    return tuple(digest for value in values for digest in named_files(value))


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def package_of(thing: Any) -> str:
    return (getattr(thing, "__module__", None) or "builtins").partition(".")[0]


@cache
def _is_built_in(file: Path) -> bool:
    return any(file.is_relative_to(Path(__file__).parents[1] / part) for part in METHOD_CODE)


def _home(owner: type) -> Mapping[str, Any]:
    module = sys.modules.get(owner.__module__)
    return vars(module) if module else {"__name__": owner.__module__}


def _members(owner: type) -> dict[str, Any]:
    def was_written(name: str, member: Any) -> bool:
        if isinstance(member, FunctionType) and not ADDED_MEMBER.fullmatch(name):
            return not str(member.__module__).endswith(GENERATED_MODULES)
        return not (name.startswith("__") or ADDED_MEMBER.fullmatch(name))

    return {name: one for name, one in sorted(vars(owner).items()) if was_written(name, one)}


def _state(thing: Any, is_own: bool) -> Any:
    """What an object holds. PyTorch's are told by their methods, so as not to import it."""
    kind = type(thing)
    if hasattr(kind, "named_modules"):
        # A network's private containers are PyTorch's and PyG's own records, such as its hooks.
        settings = {
            key: value
            for key, value in vars(thing).items()
            if not key.startswith("_") or (is_own and not isinstance(value, dict | list | set))
        }
        tensors = [*thing.named_parameters(recurse=False), *thing.named_buffers(recurse=False)]
        return settings | {"training": None}, tensors, list(thing.named_children())
    if hasattr(kind, "requires_grad"):
        if hasattr(kind, "materialize"):  # a lazy layer's, which has no values yet
            return None
        return thing.requires_grad, thing.detach().cpu().to_dense().double().numpy()
    if isinstance(thing, np.ndarray | np.generic):
        if thing.dtype.hasobject:
            return thing.tolist()
        return thing.shape, str(thing.dtype), xxhash.xxh3_128_hexdigest(thing.tobytes())
    if hasattr(kind, "tocoo"):
        return thing.shape, thing.tocoo().coords, thing.tocoo().data
    if hasattr(kind, "to_csv"):
        return thing.to_csv(lineterminator="\n")
    if hasattr(thing, "__dict__") and (
        is_own or package_of(kind) in (PACKAGE, "sklearn") or is_pyg_transform(thing)
    ):
        cached = [name for name in dir(kind) if isinstance(getattr(kind, name, 0), cached_property)]
        return {key: value for key, value in vars(thing).items() if key not in cached}
    for export in ("get_params", "to_dict"):  # as of XGBoost's models and PyG's graphs
        with suppress(AttributeError, TypeError):
            return getattr(thing, export)()
    return re.sub(r" at 0x\w+", "", repr(thing))


def _strings(tree: ast.AST) -> list[str]:
    values = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return [value for value in values if isinstance(value, str)]
