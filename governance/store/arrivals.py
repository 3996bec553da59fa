"""What was last seen of each model's source. It is working memory, not evidence, so it is overwritten."""

import sqlalchemy as sa

from governance.store.schema import metadata
from governance.summaries.algebra import pack, unpack
from governance.summaries.arrivals import Arrivals

arrivals = sa.Table(
    "arrivals",
    metadata,
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("arrivals", sa.LargeBinary, nullable=False),
)


def load(connection: sa.Connection, model: str) -> Arrivals | None:
    packed = connection.scalar(sa.select(arrivals.c.arrivals).where(arrivals.c.model == model))
    return None if packed is None else unpack(packed, Arrivals)


def save(connection: sa.Connection, model: str, seen: Arrivals) -> None:
    connection.execute(arrivals.delete().where(arrivals.c.model == model))
    connection.execute(arrivals.insert(), {"model": model, "arrivals": pack(seen)})
