"""The one place that catches a method's exceptions."""

import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import TypeVar

from evenhand.bench.store.record import Record
from evenhand.methods import Method, Unsupported

_Done = TypeVar("_Done")
_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def attempt(work: Callable[[], _Done]) -> _Done | Record:
    """Return what the work returns, or a record of why it was skipped or failed."""
    try:
        return work()
    except Unsupported as reason:
        return Record(skipped=str(reason))
    except (Exception, SystemExit) as error:  # noqa: BLE001
        return Record(failed=f"{type(error).__name__}: {error}{_users_line(error)}")


def _users_line(error: BaseException) -> str:
    """Return the last line of a plugin's code that an error passed through, if there is one."""
    lines = []
    was_ours = False
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = Path(frame.f_globals.get("__file__") or frame.f_code.co_filename)  # Code sent to a worker has no file.
        is_ours = frame.f_globals.get("__name__", "").startswith("evenhand.")
        is_installed = any(path.is_relative_to(folder) for folder in _LIBRARIES) or not _is_python(frame)
        is_installed_plugin = was_ours and isinstance(frame.f_locals.get("self"), Method)
        if not is_ours and (not is_installed or is_installed_plugin):
            lines.append(f" ({path.name}, line {line})")
        was_ours = is_ours
    return lines[-1] if lines else ""


def _is_python(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.endswith((".pyx", ".pxi", ".pxd"))
