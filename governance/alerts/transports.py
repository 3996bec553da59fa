"""Handing one message to one channel. A URL is a secret, so no library's words about a failure are passed on."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from governance import __version__
from governance.alerts.messages import Message
from governance.config.channels import ChannelSpec
from governance.errors import InputError
from governance.store.incidents import Severity

if TYPE_CHECKING:
    from apprise import Apprise

_LONGEST_PAUSE = 86_400  # seconds; a receiver's slip must not silence a channel for a year
_WORTH_RETRYING = (408, 409, 425, 429)  # besides every 5xx
_STATUS = re.compile(r"\berror=([345]\d\d)\b")  # as Apprise logs it


def _keep_only_the_status(record: logging.LogRecord) -> bool:
    """Apprise masks a URL by guessing which parts are secret. This runs before any handler, a host program's too."""
    status = _STATUS.search(record.getMessage())
    record.msg, record.args, record.exc_info = status[0] if status else "(withheld)", (), None
    return True


logging.getLogger("apprise").addFilter(_keep_only_the_status)
for _library in ("apprise", "urllib3"):  # urllib3 logs the path of each request
    logging.getLogger(_library).propagate = False


@dataclass(frozen=True)
class Failure:
    reason: str
    status: int | None = None  # of HTTP, if there was an answer
    retry_at: datetime | None = None  # as the receiver asked

    @property
    def final(self) -> bool:
        return self.status is not None and self.status < 500 and self.status not in _WORTH_RETRYING


Send = Callable[[Message, datetime], Failure | None]


def sender(name: str, spec: ChannelSpec) -> Send:
    if spec.is_webhook:
        return partial(_post, spec)
    import apprise

    services = apprise.Apprise(asset=apprise.AppriseAsset(app_id="model-governance", async_mode=False))
    service = apprise.Apprise.instantiate(spec.url.get_secret_value(), asset=services.asset)
    if service is None:
        raise InputError(f"channels.{name}.url is not a URL that Apprise understands. Check its scheme and its parts.")
    service.socket_connect_timeout = service.socket_read_timeout = spec.timeout
    services.add(service)
    return partial(_notify, services)


def request(method: str, url: str, now: datetime, *, timeout: float, **options: Any) -> Failure | None:
    import requests

    try:
        # A redirect would turn a POST into a GET, whose success would mean nothing.
        with requests.request(method, url, timeout=timeout, allow_redirects=False, stream=True, **options) as answer:
            status, pause = answer.status_code, answer.headers.get("Retry-After", "")
    except requests.Timeout:
        return Failure(f"no answer within {timeout:g} s")
    except requests.exceptions.SSLError:
        return Failure("no trusted TLS connection")
    except (OSError, ValueError):
        return Failure("no connection")
    return None if 200 <= status < 300 else Failure(f"HTTP {status}", status, _retry_time(pause, now))


def _post(spec: ChannelSpec, message: Message, now: datetime) -> Failure | None:
    headers = {name: value.get_secret_value() for name, value in spec.headers.items()} | {
        "Content-Type": "application/json",
        "Idempotency-Key": message.idempotency_key,
        "User-Agent": f"model-governance/{__version__}",
    }
    url, body = spec.url.get_secret_value(), message.encode().encode()
    return request("POST", url, now, timeout=spec.timeout, data=body, headers=headers)


def _retry_time(header: str, now: datetime) -> datetime | None:
    """Read Retry-After, which is a number of seconds or a date."""
    try:
        if header.strip().isdigit():
            seconds = float(header)
        else:
            date = parsedate_to_datetime(header)
            seconds = (date.replace(tzinfo=date.tzinfo or UTC) - now).total_seconds()
    except (ValueError, OverflowError):
        return None
    return now + timedelta(seconds=min(max(seconds, 1), _LONGEST_PAUSE))


def _notify(services: "Apprise", message: Message, _: datetime) -> Failure | None:
    from apprise.plugins.pagerduty import NotifyPagerDuty

    service = services[0]
    if isinstance(service, NotifyPagerDuty):
        service.dedup, service.action = message.thread, "resolve" if message.closes else "trigger"
    tone = "success" if message.closes else "failure" if message.severity is Severity.CRITICAL else "warning"
    text = f"{message.text}\nMessage: {message.idempotency_key}"
    with services.notify(text, message.title, tone, body_format="text", log_level=logging.WARNING) as result:
        if result:
            return None
        # Apprise gives the status only in its log, and Retry-After not at all.
        status = _STATUS.search(" ".join(entry.message for entry in result.logs()))
    if status:
        return Failure(f"HTTP {status[1]} from {service.service_name}", int(status[1]))
    return Failure(f"{service.service_name} could not be reached, or did not take it")
