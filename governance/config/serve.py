"""When models are run, and who is told that they were."""

from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import urlsplit

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, SecretStr

from governance.config.base import Section
from governance.windows import Length

_NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_EXAMPLES = 'write a cron expression such as "30 2 * * *" or an interval such as "15min"'


def web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # its message would quote the URL, which may be a secret
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise ValueError("this is not a web address; write one such as https://example.com/path")
    return url


def is_cron(schedule: str) -> bool:
    return len(schedule.split()) == 5


def _schedule(text: str) -> str:
    text = _NICKNAMES.get(text.strip(), text)
    try:
        runs = next(CronSim(text, datetime.now(UTC)), None) if is_cron(text) else Length.parse(text).count
    except CronSimError as error:
        raise ValueError(f"{text!r} has a {str(error).lower()}; {_EXAMPLES}") from None
    except ValueError:
        raise ValueError(f"{text!r} is not a schedule; {_EXAMPLES}") from None
    if not runs:
        raise ValueError(f"{text!r} would never run; {_EXAMPLES}")
    return text


Schedule = Annotated[str, AfterValidator(_schedule)]  # five cron fields, or a length of time
SecretAddress = Annotated[SecretStr, AfterValidator(lambda url: SecretStr(web_address(url.get_secret_value())))]


class ServeSpec(Section):
    heartbeat_url: SecretAddress | None = None  # fetched after each run that leaves nothing wrong with the monitoring
    reports_url: Annotated[str, AfterValidator(web_address)] | None = None  # where the reports' folder is published
    workers: Annotated[int, Field(ge=1, le=64)] = 2  # models that are run at once
