"""Which redirects may be followed."""

from __future__ import annotations

from dataclasses import replace
from urllib.parse import parse_qs, urljoin, urlsplit

from ..auth.proxy import origin
from .errors import RequestError
from .request import Message

STATUSES = (301, 302, 303, 307, 308)
_SEE_OTHER = 303
LIMIT = 10

# Without one of these, a request would write in check mode, or reach more objects than were meant.
_RESTRICTING_PARAMETERS = ("dryRun", "labelSelector", "fieldSelector")


def redirected(message: Message, status: int, location: str) -> Message:
    target = _target(message.url, location)
    if status == _SEE_OTHER and message.method != "GET":
        # The write has been carried out, and its result is to be read at the target.
        headers = {name: value for name, value in message.headers.items() if name.lower() != "content-type"}
        return Message("GET", target, headers, stream=message.stream)
    _require_same_restrictions(message.url, target)
    return replace(message, url=target)


def _target(url: str, location: str) -> str:
    """Return the URL to ask next. It has the same origin, because the credentials go there too."""
    try:
        target = urljoin(url, location)
        same_origin = origin(target) == origin(url)
    except ValueError:
        raise RequestError(f"{_shown(url)} redirects to an address that is not a valid URL") from None
    if not same_origin:
        raise RequestError(
            f"{_shown(url)} redirects to {_shown(target)}, which has another scheme, host or port. Nothing was sent "
            "there. If that is the API server, give its address in the kubeconfig or as host"
        )
    return urlsplit(target)._replace(netloc=urlsplit(url).netloc, fragment="").geturl()


def _require_same_restrictions(url: str, target: str) -> None:
    before, after = parse_qs(urlsplit(url).query), parse_qs(urlsplit(target).query)
    for name in _RESTRICTING_PARAMETERS:
        if name in before and name not in after:
            raise RequestError(f"{_shown(url)} redirects to {_shown(target)} without the request's {name}")


def too_many_redirects(url: str) -> RequestError:
    return RequestError(f"the request was redirected more than {LIMIT} times, last to {_shown(url)}")


def _shown(url: str) -> str:
    """Leave out the login and the query, which may hold secrets."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
