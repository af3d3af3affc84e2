"""Keeping two processes from writing to one folder."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)


class Busy(Exception):
    """Another process holds the lock."""


@contextmanager
def exclusively(lock_file: Path, wait: bool = True) -> Iterator[bool]:
    """Hold a lock. Yields false on a file system without locks, as on many clusters."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        is_locked = False
        try:
            held.enter_context(FileLock(lock_file, timeout=-1 if wait else 0))
            is_locked = True
        except Timeout:
            raise Busy(lock_file) from None
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in NO_LOCKS:
                raise
        yield is_locked
