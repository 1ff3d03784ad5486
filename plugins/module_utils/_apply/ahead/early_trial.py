"""Saves a round trip on an object that needs no change: its patch is tried in a dry run while the object is read."""

from __future__ import annotations

import contextlib
import threading
from dataclasses import replace

from ..._cluster.client.api import Api, NoOp
from ..._cluster.client.conflicts import guarded
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import APPLY_PATCH, STRATEGIC_PATCH
from ..._objects.groups import is_custom
from ..._runtime.data import Object, same
from ..._runtime.errors import CoreException
from ..write_options import WriteOptions


def is_possible(ref: Ref, options: WriteOptions) -> bool:
    """Tell whether the patch is most likely the document itself. An aggregated API might carry a dry run out."""
    is_computed = options.force or options.merge_types or options.ignore_fields
    is_client_side = options.apply and not options.server_side
    return not (is_computed or is_client_side or options.create_only or is_custom(ref.resource.api_version))


def read_and_try(api: Api, ref: Ref, document: Object, options: WriteOptions) -> tuple[Object | None, Api]:
    """Return the object, and a client that will not send this patch if it has left that very object as it was."""
    warnings: list[str] = []
    dry = replace(api, dry_run=True, warn=warnings.append)
    answer: Object = {}

    def try_patch() -> None:
        # The real write will meet the same refusal.
        with contextlib.suppress(CoreException):
            if options.server_side:
                answer.update(options.server_side.send(dry, ref, document))
            else:
                answer.update(dry.patch(ref, document, STRATEGIC_PATCH))

    trial = threading.Thread(target=try_patch, daemon=True)
    trial.start()
    live = api.get(ref)
    trial.join()
    if not (live and same(live, answer)):
        return live, api
    content_type = APPLY_PATCH if options.server_side else STRATEGIC_PATCH
    return live, replace(api, no_op=NoOp(ref, guarded(document, live), content_type, live, warnings))
