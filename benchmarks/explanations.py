"""Time interventional SHAP values against shap and Woodelf, set-up included, and compare the values.

python benchmarks/explanations.py --dir DIR [--rows 100000] [--background 1000] [--woodelf-python PATH]

Woodelf is the package woodelf-explainer. It may be installed for another interpreter, with LightGBM and pyarrow.
Each tool runs in a new process, from the model file to the values. The peers' clocks start after their imports.

checked       the product: starts the model's process, imports, explains, and checks each row against the real model
first use     the same with nothing in Numba's cache
values alone  what the peers do: the clock starts after the imports, and nothing is checked
"""

import argparse
import hashlib
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

MODELS = {"depth6": "LightGBM, 300 trees of depth 6", "leaves31": "LightGBM, 300 trees of 31 leaves"}
MODELS["forest"] = "Random forest, 50 trees grown in full"
NUMERIC = [f"n{i}" for i in range(40)]


def events(rows: int, seed: int) -> pd.DataFrame:
    import workload

    return workload.events(rows, "2025-12-01", 30, 50, np.random.default_rng(seed))


def train(model: str) -> bytes:
    import lightgbm
    from sklearn.ensemble import RandomForestClassifier

    data = events(20_000 if model == "forest" else 200_000, 0)
    if model == "forest":
        return pickle.dumps(RandomForestClassifier(50, random_state=0, n_jobs=-1).fit(data[NUMERIC], data["label"]))
    shape = {"max_depth": 6, "num_leaves": 63} if model == "depth6" else {}
    options = {"objective": "binary", "learning_rate": 0.05, "verbose": -1, **shape}
    return lightgbm.train(options, lightgbm.Dataset(data[NUMERIC], data["label"]), 300).model_to_string().encode()


def native(content: bytes):
    import lightgbm

    return lightgbm.Booster(model_str=content.decode()) if content.startswith(b"tree") else pickle.loads(content)


def with_governance():
    import pyarrow as pa

    from governance.config.explain import ExplainSpec
    from governance.config.model import Model
    from governance.explain import explain, load

    def run(content, rows, background):
        spec = ExplainSpec(allow_pickle=True, sha256=hashlib.sha256(content).hexdigest())
        predictor = load(content, spec, Model(columns={"numeric": NUMERIC}))
        explanation = explain(predictor, pa.table(rows), pa.table(background))
        assert explanation.verified.all()
        return explanation.values

    return run


def with_values_alone():
    import lightgbm  # noqa: F401
    import pyarrow as pa

    from governance.explain import compiled, models  # noqa: F401
    from governance.explain.exact import exact_values
    from governance.explain.models import estimators  # noqa: F401
    from governance.explain.records import Recipe

    def run(content, rows, background):
        model = models.read(Recipe(content, "lightgbm" if content.startswith(b"tree") else "pickle", "", (*NUMERIC,)))
        ours, theirs = model.inputs(pa.table(rows)), model.inputs(pa.table(background))
        return exact_values(model.terms(), ours, theirs, (*rows.shape, 1))

    return run


def with_shap():
    import lightgbm  # noqa: F401
    import shap

    def run(content, rows, background):
        masker = shap.maskers.Independent(background, max_samples=len(background))
        explainer = shap.TreeExplainer(native(content), masker, feature_perturbation="interventional")
        return explainer.shap_values(rows, check_additivity=False)

    return run


def with_woodelf():
    import lightgbm  # noqa: F401
    from woodelf import WoodelfExplainer

    return lambda content, rows, background: WoodelfExplainer(native(content), background).shap_values(rows)


TOOLS = {"governance": with_governance, "values": with_values_alone, "shap": with_shap, "woodelf": with_woodelf}


def child(folder: Path, model: str, tool: str, rows: int, background: int) -> None:
    run, data, content = TOOLS[tool](), pd.read_parquet(folder / "rows.parquet"), (folder / model).read_bytes()
    started = time.perf_counter()
    values = run(content, data[background : background + rows], data[:background])
    seconds = time.perf_counter() - started
    np.savez(folder / "result.npz", seconds=seconds, values=np.reshape(values, (rows, len(NUMERIC), -1))[:200, :, -1])


def measure(args: argparse.Namespace, model: str, label: str, tool: str, rows: int, cache: Path | None = None):
    """Print and return the rows a second and the first rows' values; None if the tool failed or ran out of time."""
    python = args.woodelf_python if tool == "woodelf" else sys.executable
    command = [python, __file__, "--dir", args.dir, "--models", model, "--child", tool]
    command += ["--rows", str(rows), "--background", str(args.background)]
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=args.patience, env=environment)
    except subprocess.TimeoutExpired:
        return print(f"  {label:<22}no answer in {args.patience} s", flush=True)
    except subprocess.CalledProcessError as error:
        return print(f"  {label:<22}failed: {error.stderr.decode().strip().splitlines()[-1:]}", flush=True)
    result = np.load(args.dir / "result.npz")
    seconds = float(result["seconds"])
    print(f"  {label:<22}{rows:>8,} rows {seconds:7.2f} s {rows / seconds:>10,.1f} rows/s", flush=True)
    return rows / seconds, result["values"]


def compare(args: argparse.Namespace, model: str) -> None:
    print(MODELS[model], flush=True)
    if not (args.dir / model).exists():
        (args.dir / model).write_bytes(train(model))
    rows, few = (args.rows // 500, args.shap_rows // 5) if model == "forest" else (args.rows, args.shap_rows)
    with TemporaryDirectory() as folder:
        measure(args, model, "one event, first use", "governance", 1, Path(folder, "one"))
        runs = {"first use": "governance", "checked": "governance", "values alone": "values"}
        ours = {label: measure(args, model, label, tool, rows, Path(folder, "all")) for label, tool in runs.items()}
    for peer in args.peers:
        if theirs := measure(args, model, peer, peer, few if peer == "shap" else rows):
            for label, (rate, values) in ((label, result) for label, result in ours.items() if result):
                gap = np.abs(theirs[1] - values[: len(theirs[1])]).max()
                print(f"    {label:<20}{rate / theirs[0]:>8,.1f} times {peer}; largest difference {gap:.0e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--dir", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=100_000, help="the forest gets one in 500")
    parser.add_argument("--shap-rows", type=int, default=200, help="the forest gets a fifth")
    parser.add_argument("--background", type=int, default=1_000)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--peers", nargs="*", choices=["shap", "woodelf"], default=["shap", "woodelf"])
    parser.add_argument("--woodelf-python", default=sys.executable)
    parser.add_argument("--patience", type=int, default=90, help="seconds to wait for one tool")
    parser.add_argument("--child", choices=TOOLS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        return child(args.dir, args.models[0], args.child, args.rows, args.background)
    args.dir.mkdir(parents=True, exist_ok=True)
    events(args.rows + args.background + args.shap_rows, 1)[NUMERIC].to_parquet(args.dir / "rows.parquet")
    for model in args.models:
        compare(args, model)
    return None


if __name__ == "__main__":
    main()
