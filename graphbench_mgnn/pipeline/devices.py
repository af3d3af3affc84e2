"""Where a fit runs, and keeping it repeatable. PyTorch is touched only if it is already loaded."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from graphbench_mgnn.errors import InputError, option, require_choice


def choose_device(name: str) -> str:
    require_choice("device", name, ("auto", "cpu", "cuda"))
    if name == "cpu":
        return name
    from graphbench_mgnn.nn.training import has_gpu

    if name == "cuda" and not has_gpu():
        raise InputError(f"PyTorch finds no CUDA GPU here. Pass {option('device', 'auto')}.")
    return "cuda" if has_gpu() else "cpu"


def seed_everything(seed: int) -> None:
    """Seed the global generators, which a method's own fit loop may draw on."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def reproducibly() -> Iterator[None]:
    """One thread, since sums depend on how they are split. The caller's random state is kept."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            undo.enter_context(torch.random.fork_rng(devices=[]))
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            undo.callback(torch.set_flush_denormal, False)
            torch.set_num_threads(1)
            torch.set_flush_denormal(True)  # dying weights would otherwise slow every product
        undo.enter_context(threadpool_limits(1))
        yield
