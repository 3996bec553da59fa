"""The failures that reach a user as one sentence instead of a traceback."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches


class GovernanceError(Exception):
    """The work failed: a database is down, a disk is full. The message never holds a secret."""

    exit_status = 1


class InputError(GovernanceError):
    """Bad usage, configuration or data. The message names the file, key or column, and the fix."""

    exit_status = 2


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists a few."""
    names = {candidate.casefold(): candidate for candidate in known}
    if nearest := get_close_matches(name.casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    shown = ", ".join(list(names.values())[:20]) + (", ..." if len(names) > 20 else "")
    return f"Choose from: {shown}." if names else "There are none."


def explained(error: Exception, subject: str) -> GovernanceError:
    """Return a failure as users may see it. An unforeseen one's own message may hold data or a secret."""
    if isinstance(error, GovernanceError):
        return error
    logging.getLogger(__name__).debug("%s failed", subject, exc_info=error)
    return GovernanceError(f"{subject} failed with {type(error).__name__}. Run with --verbose to see where.")
