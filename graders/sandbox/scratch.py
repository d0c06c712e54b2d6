"""The one folder in which a submission may write."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

_PREFIX = "gradmark-sandbox-"
# Even an empty file costs the file system something.
_ENTRY_BYTES = 4096


def make_root() -> Path:
    """A private folder for one sandbox. Also clears away those of judges that were killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*-*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            with suppress(OSError):
                if os.name != "posix" or folder.lstat().st_uid == os.getuid():
                    remove(folder)
    return Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve()


def fill(folder: Path, files: Mapping[str, Path]) -> int:
    """Make `folder` hold copies of `files` and nothing else. Returns the bytes that they use."""
    empty(folder)
    for name, original in files.items():
        copy = folder / name
        if not copy.resolve().is_relative_to(folder):
            raise OSError(f"{name} lies outside the notebook's folder")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, copy)
    return int(used_bytes(folder)) if files else 0


def empty(folder: Path) -> None:
    for entry in list(folder.iterdir()):
        remove(entry)


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        if os.name != "posix":
            raise
        # These two cope with folders that are unreadable or nested thousands deep.
        subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True)
        subprocess.run(["rm", "-rf", path], capture_output=True)
        if path.exists():
            raise


def used_bytes(folder: Path, enough: float = float("inf")) -> float:
    """The space taken, counted no further than `enough`. Infinite if part of it is concealed."""
    total, pending = 0, [str(folder)]
    while pending and total <= enough:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        total += max(entry.stat(follow_symlinks=False).st_size, _ENTRY_BYTES)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return float("inf")
    return total
