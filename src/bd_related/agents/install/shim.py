"""A forwarding `bd` in a folder of its own, since bd has no plug-ins."""

import contextlib
import os
import shlex
from pathlib import Path

import platformdirs

from bd_related.agents.install.command import own_words
from bd_related.errors import BdRelatedError, first_line


def set_up_shim(*, remove: bool) -> str:
    if os.name == "nt":
        raise BdRelatedError("the shim is a POSIX shell script; on Windows, call bd-related itself")
    folder = platformdirs.user_data_path("bd-related") / "shim"
    shim, marker = folder / "bd", folder / "bd-related-shim"
    try:
        if remove:
            if not shim.exists():
                return f"{shim}: nothing to remove"
            shim.unlink()
            marker.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                folder.rmdir()
            return f"Removed {shim}\nIts folder can come off PATH."
        script = Path(__file__).with_name("shim.sh").read_text().replace("@BD_RELATED@", shlex.join(own_words()))
        same = shim.exists() and shim.read_text() == script
        folder.mkdir(parents=True, exist_ok=True)
        marker.touch()
        shim.write_text(script)
        shim.chmod(0o755)
    except OSError as error:
        raise BdRelatedError(f"cannot change {shim}: {first_line(error)}") from error
    return (
        (f"{shim}: nothing to change\n" if same else f"Installed {shim}\n")
        + "For `bd related ID`, put its folder first on PATH, in your shell's profile:\n"
        + f'  export PATH={shlex.quote(str(folder))}:"$PATH"'
    )
