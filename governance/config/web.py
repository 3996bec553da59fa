"""Who may use the web pages, and by which names they are reached."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from pydantic import Field, IPvAnyNetwork, SecretStr, field_validator

from governance.config.base import FilePath, Section


class Permission(StrEnum):
    VIEW = "view"  # models, reports and incidents
    ACT = "act"  # respond to incidents, issue reports and sign them off
    PERSONAL = "personal"  # look up one decision


class ProxySpec(Section):
    """A proxy in front of `serve` that signs people in, and names them in a header."""

    header: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9-]*$")]
    addresses: tuple[IPvAnyNetwork, ...] = Field(min_length=1)  # the header is believed from these alone
    can: frozenset[Permission] = frozenset({Permission.VIEW})  # for a name that is not in the users' file

    @field_validator("addresses")
    @classmethod
    def _not_everyone(cls, networks: tuple[IPvAnyNetwork, ...]) -> tuple[IPvAnyNetwork, ...]:
        if any(network.prefixlen == 0 for network in networks):
            raise ValueError("that would let any machine claim any name; give the proxy's own address")
        return networks


class WebSpec(Section):
    hosts: tuple[str, ...] = ()  # the names in people's address bars, besides localhost
    https: bool = False  # a proxy in front provides it
    users: FilePath = Field(Path("users.json"), validate_default=True)
    proxy: ProxySpec | None = None
    secret_key: Annotated[SecretStr, Field(min_length=32)] | None = None  # signs cookies; else made anew at each start
    without_sign_in: frozenset[Permission] = frozenset({Permission.VIEW, Permission.ACT})  # until it is set up

    @field_validator("hosts")
    @classmethod
    def _bare_names(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(r"[A-Za-z0-9_.-]+", host) for host in hosts):
            raise ValueError("write each as a bare name such as models.example.com, with no scheme, port or wildcard")
        return tuple(host.lower() for host in hosts)
