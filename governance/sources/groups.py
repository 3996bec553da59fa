"""The limit on a segment's groups, checked on a source's first rows so that a wrong column is refused at once."""

from governance.config import Model
from governance.errors import InputError
from governance.sources import coerce
from governance.sources.infer import sample
from governance.sources.reading import spellings
from governance.sources.source import Source
from governance.summaries.segments import MOST_GROUPS


def refuse_crowded(source: Source, model: Model) -> None:
    for column in spellings(model.columns.groupings, source.columns()).values():
        groups = len(coerce.levels(sample(source)[column]).drop_null().unique())
        if groups > MOST_GROUPS:
            raise InputError(
                f"Column {column!r} of {source.name} has {groups:,} or more groups, and a segment, protected column "
                f"or grade may have {MOST_GROUPS}. Merge its values into broader groups, or make it a feature alone."
            )
