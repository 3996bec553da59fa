"""Set up a virtual environment in this checkout, then run the demo or the tests in it.

    python3 scripts/start.py demo [options for `governance demo`]
    python3 scripts/start.py test [options for pytest]

The environment is .venv, unless GOVERNANCE_VENV names another folder.
"""

import hashlib
import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = Path(os.environ.get("GOVERNANCE_VENV", ROOT / ".venv")).resolve()
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")
OLDEST_PYTHON = (3, 11)


def main() -> int:
    if sys.version_info < OLDEST_PYTHON:
        print(f"This needs Python 3.11 or later, but {sys.executable} is {sys.version.split()[0]}.", file=sys.stderr)
        return 2
    task, options = sys.argv[1:2], sys.argv[2:]
    if task == ["demo"]:
        install(".")
        status = run("governance", "demo", *options)
        activate = f"{PROGRAMS / 'activate'}" if os.name == "nt" else f". {shlex.quote(str(PROGRAMS / 'activate'))}"
        print(f"\nFor your shell to find `governance`, first run: {activate}", file=sys.stderr)
        return status
    if task == ["test"]:
        install(".[test]")
        return run("python", "-m", "pytest", "--numprocesses=2", *options, folder=ROOT)
    print(__doc__, file=sys.stderr)
    return 2


def install(requirement: str) -> None:
    """Install the checkout, unless that was done since its dependencies last changed."""
    wanted = hashlib.sha256(f"{ROOT} {requirement}".encode() + (ROOT / "pyproject.toml").read_bytes())
    done = HOME / f"installed-{wanted.hexdigest()[:16]}"
    if done.exists():
        return
    print(f"Installing into {HOME}. The first time takes a minute or two.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    if run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", requirement, folder=ROOT):
        sys.exit("The installation failed; pip's reason is above.")
    done.touch()


def run(program: str, *arguments: str, folder: Path = Path()) -> int:
    """Run one of the environment's programs as if the environment were active."""
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)])
    return subprocess.call([str(PROGRAMS / program), *arguments], cwd=folder, env={**os.environ, "PATH": path})


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
