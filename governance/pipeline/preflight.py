"""Finding what is wrong with a model's set-up before anything is written."""

from governance.alerts import transports
from governance.checks import limits
from governance.config import Config, Monitored
from governance.errors import InputError, suggest
from governance.pipeline.explaining import stage as explanations
from governance.pipeline.feed import Feed, opened
from governance.pipeline.fitting import stage as uncertainty
from governance.pipeline.references import reference_feed
from governance.sources.groups import refuse_crowded
from governance.store import Store


def connect(model: Monitored) -> Feed:
    """Open a model's source. A feature that has gone missing does not stop that: it is a finding."""
    limits.validate(model)
    feed = opened(model.source, model)
    feed.require(model.columns.time, *model.columns.outputs)
    return feed


def validate(model: Monitored) -> str:
    """Open every source of a model and read its first events. Return the name of its own."""
    feed = connect(model)
    feed.require(*model.layout().kinds)
    refuse_crowded(feed.source, model)
    for spec in (model.reference, *(version.reference for version in model.versions.values())):
        if next(reference_feed(spec, feed).batches(), None) is None and spec.source:
            raise InputError(f"The reference of model {model.name!r} has no events.")
    explanations.validate(model)
    uncertainty.validate(model)
    return feed.source.name


def validate_channels(config: Config) -> None:
    """Find a mistake in a channel today, not on the night that it is needed. Nothing is sent."""
    for name, spec in config.channels.items():
        transports.sender(name, spec)
        for model in spec.models or ():
            if model not in config.models:
                raise InputError(
                    f"channels.{name}.models: there is no model {model!r}. {suggest(model, config.models)}"
                )


def validate_store(config: Config) -> None:
    """Make sure that this release can use the store, without making or changing it."""
    with Store(config.store.url.get_secret_value(), migrate=False):
        pass
