"""Sets up the project's own environment, .venv, and runs things in it. The same on Linux, macOS and Windows.

python scripts/project.py setup [--cpu]   install; --cpu takes PyTorch without CUDA, which is far smaller on Linux
python scripts/project.py run [ARG ...]   the recbole-lcdr command
python scripts/project.py test [ARG ...]  pytest

run and test set up first, unless that is done and the requirements are unchanged.
"""

from __future__ import annotations  # An old Python must get as far as being told that it is too old.

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALLED = VENV / "installed.toml"
OLDEST_PYTHON = (3, 11)
# The release that the published figures were measured with or, where that was never built, the newest before it.
TORCH = "torch<=2.13.0"
TORCH_WITHOUT_CUDA = "https://download.pytorch.org/whl/cpu"


def main(words: list[str]) -> int:
    command, arguments = words[:1], words[1:]
    if command == ["setup"] and arguments in ([], ["--cpu"]):
        set_up(cpu_only=bool(arguments))
        return 0
    if command == ["run"]:
        set_up()
        return hand_over([str(ROOT / "run_recbole_lcdr.py"), *arguments])
    if command == ["test"]:
        set_up()
        if os.environ.get("RECBOLE_LCDR_RAW_PATH"):
            os.environ["RECBOLE_LCDR_RAW_PATH"] = os.path.abspath(os.environ["RECBOLE_LCDR_RAW_PATH"])
        os.chdir(ROOT)
        return hand_over(["-m", "pytest", *arguments])
    say(__doc__)
    return 2


def set_up(cpu_only: bool = False) -> None:
    requirements = (ROOT / "pyproject.toml").read_bytes()
    if INSTALLED.is_file() and INSTALLED.read_bytes() == requirements:
        return
    if sys.version_info < OLDEST_PYTHON:
        say("Python 3.11 or newer is needed. Run scripts/project.py with one, or name it with PYTHON=python3.11.")
        sys.exit(2)
    say(f"Installing into {VENV}; this takes a few minutes, once.")
    if not INSTALLED.is_file():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    say("Step 1 of 2: PyTorch.")
    if sys.platform == "linux" and not cpu_only:
        say("On Linux it brings several GB of CUDA. To do without: Ctrl-C, then python scripts/project.py setup --cpu")
    install(TORCH, *(["--index-url", TORCH_WITHOUT_CUDA] if cpu_only else []))
    say("Step 2 of 2: recbole-lcdr and its other requirements.")
    install("--editable", f"{ROOT}[dev]")
    INSTALLED.write_bytes(requirements)


def install(*arguments: str) -> None:
    # Standard output is kept for the results of the command that follows.
    if subprocess.call([str(PYTHON), "-m", "pip", "install", *arguments], stdout=sys.stderr):
        say("The installation failed; pip gives the reason above. Run the command again to go on from there.")
        sys.exit(2)


def hand_over(arguments: list[str]) -> int:
    """Become the environment's Python, so that signals reach it. Windows cannot do that, and waits for it instead."""
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.call(command)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
