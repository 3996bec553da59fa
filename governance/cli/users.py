"""`governance users add`, `list` and `remove`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, print_json, say
from governance.errors import InputError, suggest

if TYPE_CHECKING:
    from governance.web.users import User

app = typer.Typer()
group = typer.Typer(help="Say who may use the web pages.", no_args_is_help=True)
app.add_typer(group, name="users")

UserName = Annotated[str, typer.Argument(metavar="NAME", help="As it is recorded with each action.")]


@group.command()
def add(
    name: UserName,
    can: Annotated[
        list[str] | None,
        typer.Option(metavar="view|act|personal", help="A permission; repeat it, or use commas. A new user has view."),
    ] = None,
    password: Annotated[
        bool, typer.Option("--new-password", help="Ask for one even if the user exists, or a proxy signs people in.")
    ] = False,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Add a user, or change one. The password is asked for, or else read from standard input."""
    from governance.config import load
    from governance.config.web import Permission
    from governance.web import users

    spec = load(config).web
    known = users.load(spec.users)
    users.check_name(name)
    before = known.get(name, users.User((Permission.VIEW,)))
    permissions = users.permissions(",".join(can).split(",")) if can else before.can
    asked = password or not (before.password_hash or spec.proxy)
    user = users.User(permissions, users.hashed(_password()) if asked else before.password_hash)
    users.save(spec.users, users.load(spec.users) | {name: user})  # read again, as typing takes time
    _show({name: user}, as_json=as_json)


@group.command("list")
def list_users(config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """List the users and their permissions."""
    from governance.config import load
    from governance.web import users

    _show(users.load(load(config).web.users), as_json=as_json)


@group.command()
def remove(name: UserName, config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """Remove a user, and so end their sessions. What they did stays on record."""
    from governance.config import load
    from governance.web import users

    path = load(config).web.users
    known = users.load(path)
    if known.pop(name, None) is None:
        raise InputError(f"There is no user {name!r}. {suggest(name, known)}")
    users.save(path, known)
    _show(known, as_json=as_json)


def _password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _show(known: "dict[str, User]", *, as_json: bool) -> None:
    if as_json:
        print_json([{"name": name, "can": user.can} for name, user in known.items()])
    else:
        say("\n".join(f"{name}: {', '.join(user.can)}" for name, user in known.items()) or "There are no users.")
