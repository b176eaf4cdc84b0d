"""`--model FILE.py:CLASS`: the one way in which a command runs code that is not ours."""

import importlib.util
import sys
from pathlib import Path

from torch import nn

from wordbyword.errors import WordByWordError


def import_class(named: str) -> type[nn.Module]:
    file, _, name = named.rpartition(":")
    path = Path(file).expanduser().absolute()
    spec = importlib.util.spec_from_file_location(f"wordbyword_own_{path.stem}", path)
    if not (spec and spec.loader and path.is_file()):
        raise WordByWordError(f"{named!r} must be FILE.py:CLASS, with a file that exists")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # as for a script, so that it can import its neighbours
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise WordByWordError(f"{path.name} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(path.parent))
    kind = getattr(module, name, None)
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise WordByWordError(f"{path.name} has no nn.Module class named {name!r}")
    return kind
