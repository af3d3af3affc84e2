"""Downloading a repository's files, pinned by commit and checksum."""

import logging
import os
import shutil
from collections.abc import Container, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pooch
from rich.console import Console
from rich.progress import track

from graphbench_mgnn.errors import InputError, listed
from graphbench_mgnn.io.files import list_files

GITHUB = "https://raw.githubusercontent.com"
CONNECTIONS = 8
RETRIES = 2


def pinned_files(name: str) -> dict[str, str]:
    """The SHA-256 of each of a cohort's files, by its path in the repository."""
    listing = (Path(__file__).parent / "checksums" / f"{name}.sha256").read_text("utf-8")
    lines = (line.partition("  ") for line in listing.splitlines())
    return {file: checksum for checksum, _, file in lines}


def download(repository: str, checksums: Mapping[str, str], folder: Path) -> None:
    """Fetch the files of OWNER/NAME/COMMIT that are absent from `folder`, or damaged.

    A file gets its name only once its checksum is right.
    """
    present = [file for file in checksums if (folder / file).is_file()]
    intact = {file for file in present if pooch.file_hash(str(folder / file)) == checksums[file]}
    wanted = [file for file in checksums if file not in intact]
    if not wanted:
        return
    if not present:
        _require_unused(folder, checksums)
    source = _source()
    is_remote = isinstance(source, str)
    urls = {file: f"{source}/{repository}/{quote(file) if is_remote else file}" for file in wanted}
    store = pooch.Pooch(folder, "", dict(checksums), urls, retry_if_failed=RETRIES * is_remote)
    transfer = pooch.HTTPDownloader(timeout=60, chunk_size=2**16) if is_remote else _copy

    def save(url: str, partial: str, _: object) -> None:
        Path(partial).unlink()  # pooch made it private, but colleagues may share the folder
        transfer(url, partial, store)

    def fetch(file: str) -> None:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        try:
            store.fetch(file, downloader=save)
        except (OSError, ValueError) as error:
            cause = error if isinstance(error, OSError) else "its checksum is not the pinned one"
            raise InputError(
                f"{folder / file} is {'damaged' if file in present else 'not there yet'}, and the "
                f"download from {source} failed: {cause}. Finished files are kept, so repeat the "
                "command to continue. Without a connection, set "
                "GRAPHBENCH_MIRROR, or copy the folder from a machine where "
                f"`graphbench-mgnn fetch {folder.name}` ran."
            ) from error

    # After an error or Ctrl-C, `map` cancels the files that haven't started.
    with _silenced(pooch.get_logger()), ThreadPoolExecutor(CONNECTIONS) as pool:
        title, console = f"Downloading {folder.name}", Console(stderr=True)
        list(track(pool.map(fetch, wanted), title, len(wanted), console=console))


def _require_unused(folder: Path, pinned: Container[str]) -> None:
    """Refuse a folder with other files: it may be the user's own cohort of the same name."""
    found = list_files(folder) if folder.is_dir() else []
    # Another process may be downloading too. Its partial files have no suffix.
    if others := [file for file in found if Path(file).suffix and file not in pinned]:
        raise InputError(
            f"{folder} is where the open cohort '{folder.name}' goes, but it holds other files "
            f"({listed(others, 3)}). If they are your own cohort, give its path as the dataset. "
            "Otherwise move them, or choose another data folder."
        )


def _source() -> str | Path:
    mirror = os.environ.get("GRAPHBENCH_MIRROR", "").strip() or GITHUB
    if mirror.lower().startswith(("http://", "https://")):
        return mirror.rstrip("/")
    if not (folder := Path(mirror).expanduser()).is_dir():
        raise InputError(
            f"GRAPHBENCH_MIRROR is '{mirror}', which is neither a folder nor an address that "
            "starts with http:// or https://. Correct it, or unset it to use GitHub."
        )
    return folder


def _copy(source: str, destination: str, _: object) -> None:
    shutil.copyfile(source, destination)


@contextmanager
def _silenced(logger: logging.Logger) -> Iterator[None]:
    """Turn a logger off, since pooch would log a line for each of hundreds of files."""
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
