from governance.config import Monitored
from governance.pipeline.analysis import Analysis
from governance.pipeline.claim import Claim
from governance.pipeline.feed import Feed


def analysis(model: Monitored, feed: Feed, claim: Claim) -> Analysis | None:
    return None


def validate(model: Monitored) -> None:
    """Raise if the stage could not run, for `governance validate`."""
