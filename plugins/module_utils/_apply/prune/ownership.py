"""Which set an object belongs to, and which other sets list it too."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from ..._cluster.client.api import Api
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import ALL_NAMESPACES, SECRETS, AllNamespaces, Ref
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from .inventory import PART_OF, SET_ID, decode, set_id
from .record import Member, Record

# The sets from which an object was taken, until they drop it. It protects those whose records a user may not read.
ALSO_LISTED_BY = "kubernetes.core/also-listed-by"


def owner_of(live: Object) -> str | None:
    owner: str | None = dig(live, "metadata", "labels", PART_OF)
    return owner


def also_listing(live: Object) -> set[str]:
    listed = dig(live, "metadata", "annotations", ALSO_LISTED_BY) or ""
    return set(listed.split(",")) - {""}


def naming_other_sets(others: Iterable[str]) -> Object:
    return {"metadata": {"annotations": {ALSO_LISTED_BY: ",".join(sorted(others)) or None}}}


def taking_over(live: Object, owner: str) -> Object:
    """Return the patch that moves an object to a set. The set that had it may list it still."""
    patch = naming_other_sets({*also_listing(live), str(owner_of(live))} - {owner})
    patch["metadata"]["labels"] = {PART_OF: owner}
    return patch


class OtherSets:
    """The records of other sets, as far as this user may list them."""

    def __init__(self, api: Api, own_record: Ref) -> None:
        self._api = api
        self._own_record = own_record
        everywhere = self._read(ALL_NAMESPACES)
        self._sees_all = everywhere is not None
        self._records = (everywhere if self._sees_all else self._read(str(own_record.namespace))) or {}
        self._by_id = {set_id(ref): record for ref, record in self._records.items()}

    def that_lists(self, member: Member) -> Ref | None:
        return next((ref for ref, record in self._records.items() if record.lists(member)), None)

    def that_may_list(self, live: Object) -> str | None:
        """Return a set from which the object was taken, and whose record does not tell whether it has let go."""
        for other in sorted(also_listing(live)):
            record = self._by_id.get(other)
            if (record and record.has_unnamed_members) or not (record or self._sees_all):
                return other
        return None

    def _read(self, scope: str | AllNamespaces) -> dict[Ref, Record] | None:
        """Return None if the user may not list them."""
        secrets = Ref(SECRETS, scope, label_selector=f"{SET_ID},{SET_ID}!={set_id(self._own_record)}")
        try:
            with explained("Failed to look for the records of other sets", secrets):
                found = self._api.items(secrets)
        except ApiError as error:
            if error.status != 403:
                raise
            return None
        records = {}
        for secret in found:
            # kubectl's record has no members. It forgets an object as soon as that loses its label.
            with contextlib.suppress(CoreException):
                records[secrets.of(secret)] = decode(secrets.of(secret), secret)
        return records
