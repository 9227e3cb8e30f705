"""Finding a program. It is apart from `process`, which takes long to import."""

import os
import sys


def find_program(name: str) -> str | None:
    """Unlike shutil.which, this never looks in the working folder, where a project could plant an assistant."""
    endings = os.environ.get("PATHEXT", ".EXE;.CMD").split(";") if sys.platform == "win32" else [""]
    paths = (os.path.join(folder, name + ending) for folder in os.get_exec_path() for ending in endings)
    files = (path for path in paths if os.path.isabs(path) and os.path.isfile(path))
    return next((path for path in files if os.access(path, os.X_OK)), None)
