"""Writing files that are never half there."""

import uuid
from collections.abc import Mapping
from pathlib import Path


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one whole."""
    write_together({path: content})


def write_together(files: Mapping[Path, str | bytes]) -> None:
    """Replace several files. None is touched until all are on the disk, so a full disk leaves them all old."""
    partials = {path: path.with_name(f".{uuid.uuid4().hex}.partial") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            partials[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for partial in filter(Path.exists, partials.values()):
            partial.unlink()
