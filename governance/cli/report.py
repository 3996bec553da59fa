"""`governance report`."""

import typer

from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, ModelName, WindowDate, print_json, say
from governance.errors import InputError

app = typer.Typer()


@app.command()
def report(
    model: ModelName, window: WindowDate = None, config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """Render a window's report from stored results: the latest window's, unless one is named."""
    from governance.config import load
    from governance.reports import files
    from governance.store import Store
    from governance.windows import instant, parse_time

    loaded = load(config)
    monitored = loaded.model(model)
    moment = instant(parse_time(window, "--window"), monitored.timezone) if window else None
    with Store(loaded.store.url.get_secret_value(), create=False) as store:
        path = files.write_window(store, loaded, monitored, moment)
    if path is None:
        which = f"no window at {window}" if window else "no window yet"
        raise InputError(f"The store has {which} for {model}. `governance run` evaluates those that are due.")
    if as_json:
        print_json({"model": model, "report": str(path)})
    else:
        say(str(path))
