"""Where messages go, and which ones."""

import re
from typing import Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from governance.config.base import Section
from governance.config.serve import web_address


class ChannelSpec(Section):
    url: SecretStr
    models: tuple[str, ...] | None = Field(None, min_length=1)  # all of them, if none is named
    severity: Literal["warning", "critical"] = "warning"  # the least that is sent
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    timeout: float = Field(10, gt=0, le=120)  # seconds

    @field_validator("headers")
    @classmethod
    def _fit_for_http(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not re.fullmatch(r"[!-~][ -~]*", value.get_secret_value()):
                raise ValueError(f"the header {name!r} needs a plain name, and one line of ASCII as its value")
        return headers

    @model_validator(mode="after")
    def _names_a_service(self) -> Self:
        if self.is_webhook:
            web_address(self.url.get_secret_value())
        elif "://" not in self.url.get_secret_value():
            raise ValueError(
                "url must be a webhook's, such as https://example.com/hook, or Apprise's, such as slack://..."
            )
        elif self.headers:
            raise ValueError("headers go with an http or https URL")
        return self

    @property
    def is_webhook(self) -> bool:
        return self.url.get_secret_value().lower().startswith(("http://", "https://"))

    def takes(self, model: str, severity: str) -> bool:
        return (self.models is None or model in self.models) and self.severity in ("warning", severity)
