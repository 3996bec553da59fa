"""Run every speed benchmark beside its peers, and print the tables.

run.py --dir DIR [--postgresql URL]

The peers are installed into environments of their own in DIR, which needs about 20 GB.
"""

import argparse
import subprocess
import sys
import venv
from pathlib import Path

from timing import ENVIRONMENT, HERE

PEERS = {
    "nannyml": ["nannyml==0.13.1", "statsmodels", "pandas<3", "pyarrow", "sqlalchemy", "psycopg2-binary"],
    "woodelf": ["woodelf_explainer", "lightgbm", "shap", "pandas<3", "pyarrow"],
}


def installed(name: str, folder: Path) -> Path:
    home = folder / "peers" / name
    if not (home / "installed").exists():
        venv.create(home, with_pip=True, symlinks=True)
        subprocess.run([home / "bin/python", "-m", "pip", "install", "--quiet", *PEERS[name]], check=True)
        (home / "installed").touch()
    return home / "bin/python"


def script(name: str, *options: object) -> None:
    subprocess.run([sys.executable, HERE / name, *map(str, options)], check=True, env=ENVIRONMENT)
    print(flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, required=True)
    parser.add_argument("--postgresql", metavar="URL", help="a database in which to replace the table `events`")
    args = parser.parse_args()
    nannyml, woodelf = (installed(name, args.dir) for name in PEERS)
    server = ["--postgresql", args.postgresql] if args.postgresql else []
    script("night.py", "--dir", args.dir, "--nannyml", nannyml, *server)
    script("explanations.py", "--dir", args.dir / "explanations", "--woodelf-python", woodelf)
    script("uncertainty.py")
    script("pages.py", "--dir", args.dir / "pages")
