import pyarrow as pa

from governance.config import Model


def split(events: pa.Table, model: Model) -> dict[str, pa.Table]:
    """Return the events of each segment, by a name such as "channel=web"."""
    return {}
