"""Puts the cause of a refused write first, with the option that gets past it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .._cluster.client.errors import ApiError
from .._cluster.client.ref import Ref
from .._runtime.data import Object
from .write_options import WriteOptions

# Only a cause's message tells an immutable field from an ordinary mistake.
_IMMUTABLE = (
    "is immutable",
    "may not change once set",
    "updates to statefulset spec for fields other than",
    "cannot change roleRef",
    "pod updates may not change fields",
    "self == oldSelf",
)


def immutable_causes(error: ApiError) -> list[Object]:
    return [cause for cause in error.causes if any(phrase in str(cause.get("message")) for phrase in _IMMUTABLE)]


def is_about_immutable_fields(error: ApiError) -> bool:
    return error.status == 422 and bool(error.causes) and immutable_causes(error) == error.causes


@contextlib.contextmanager
def with_advice(ref: Ref, options: WriteOptions) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if advice := _advice(error, ref, options):
            error.reword(f"{advice} The server says: {error}")
        raise


def _advice(error: ApiError, ref: Ref, options: WriteOptions) -> str | None:
    if error.status != 422:
        return None
    if fields := list(dict.fromkeys(str(cause.get("field")) for cause in immutable_causes(error))):
        cause = f"{', '.join(fields)}: field is immutable."
        if options.recreate or options.must_exist or ref.subresource:
            return cause
        return f"{cause} Set recreate: true to delete the object and create it anew."
    too_long = any(
        cause.get("reason") == "FieldValueTooLong" and cause.get("field") == "metadata.annotations"
        for cause in error.causes
    )
    if too_long and options.apply and not options.server_side:
        return "The document is too large for the last-applied annotation. Set server_side_apply, which needs none."
    return None
