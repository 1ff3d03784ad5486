"""Puts the cause of a refused write first, with the option that gets past it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .._client.errors import ApiError
from .options import TaskOptions
from .recreate import immutable_causes


@contextlib.contextmanager
def with_advice(options: TaskOptions) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if advice := _advice(error, options):
            error.reword(f"{advice} The server says: {error}")
        raise


def _advice(error: ApiError, options: TaskOptions) -> str | None:
    if error.status != 422:
        return None
    if fields := list(dict.fromkeys(str(cause.get("field")) for cause in immutable_causes(error))):
        cause = f"{', '.join(fields)}: field is immutable."
        if options.recreate or options.subresource or options.state != "present":
            return cause
        return f"{cause} Set recreate: true to delete the object and create it anew."
    too_long = any(
        cause.get("reason") == "FieldValueTooLong" and cause.get("field") == "metadata.annotations"
        for cause in error.causes
    )
    if too_long and options.apply and not options.server_side:
        return "The document is too large for the last-applied annotation. Set server_side_apply, which needs none."
    return None
