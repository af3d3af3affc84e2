"""Progress bars for the slow steps of a comparison."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich import progress as bars
from rich.console import Console

from graphbench_mgnn.groupstats.inference import Progress


@contextmanager
def method_progress(method: str) -> Iterator[Progress]:
    """A terminal shows the bars while they move, and a log gets them once they are full."""
    console = Console(stderr=True)
    with bars.Progress(console=console, transient=console.is_terminal) as display:

        def start(task: str, steps: int) -> Callable[[int], object]:
            return partial(display.advance, display.add_task(f"{method}: {task}", total=steps))

        yield start
