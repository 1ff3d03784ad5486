"""An HTTP response, and the result keys that `ansible.builtin.uri` makes of one."""

from __future__ import annotations

import contextlib
import gzip
import http.client
import json
import zlib
from dataclasses import dataclass
from urllib.parse import urljoin

from ..._runtime.errors import CoreException
from ..._runtime.module import Params, Result

# A header must not decide the task's outcome, nor pose as one of Ansible's keys or of this module's.
_RESERVED_KEYS = {
    "changed",
    "failed",
    "skipped",
    "unreachable",
    "rc",
    "exception",
    "warnings",
    "deprecations",
    "diff",
    "invocation",
    "results",
    "stdout",
    "stderr",
    "add_host",
    "add_group",
    "content",
    "json",
}


@dataclass(frozen=True)
class Expectation:
    """What the task asks of the response."""

    statuses: tuple[int, ...]
    follows_redirects: bool
    return_content: bool
    timeout: float

    @classmethod
    def of(cls, params: Params) -> Expectation:
        if not params["timeout"] > 0:
            raise CoreException(f"timeout must be a positive number of seconds, not {params['timeout']:g}")
        if not params["status_code"]:
            raise CoreException("status_code is empty")
        policy = params["follow_redirects"]
        follows = policy == "all" or (policy == "safe" and params["method"].upper() in ("GET", "HEAD"))
        return cls(tuple(params["status_code"]), follows, params["return_content"], params["timeout"])

    def wants_content(self, status: int) -> bool:
        return self.return_content or status not in self.statuses


@dataclass(frozen=True)
class HttpResponse:
    status: int
    reason: str
    headers: http.client.HTTPMessage
    # Empty if nobody wants it, since it may be long or endless.
    body: bytes = b""

    @property
    def summary(self) -> str:
        if self.status >= 300:
            return f"HTTP Error {self.status}: {self.reason}"
        return f"OK ({self.headers.get('Content-Length', 'unknown')} bytes)"

    @property
    def is_json(self) -> bool:
        return self.headers.get_content_subtype().rpartition("+")[2] in ("json", "javascript")

    def as_result(self, url: str, with_content: bool) -> Result:
        cookies = self._cookies()
        result = {
            **self._header_keys(),
            "status": self.status,
            "msg": self.summary,
            "cookies": cookies,
            "cookies_string": "; ".join(f"{name}={value}" for name, value in cookies.items()),
        }
        if "location" in result:
            with contextlib.suppress(ValueError):
                result["location"] = urljoin(url, self.headers["Location"])
        content = self._text()
        if self.is_json:
            with contextlib.suppress(ValueError):
                result["json"] = json.loads(content.removeprefix("\ufeff"))
        return {**result, "content": content} if with_content else result

    def _header_keys(self) -> Result:
        values: dict[str, list[str]] = {}
        for name, value in self.headers.items():
            key = name.lower().replace("-", "_")
            if key not in _RESERVED_KEYS and not key.startswith(("ansible_", "_")):
                values.setdefault(key, []).append(value)
        return {key: ", ".join(repeated) for key, repeated in values.items()}

    def _cookies(self) -> dict[str, str]:
        pairs = [header.partition(";")[0].partition("=") for header in self.headers.get_all("Set-Cookie", [])]
        return {name.strip(): value.strip() for name, _equals, value in pairs}

    def _text(self) -> str:
        body = self.body
        if body and self.headers.get("Content-Encoding", "").lower() == "gzip":
            try:
                body = gzip.decompress(body)
            except (OSError, EOFError, zlib.error) as error:
                raise CoreException(f"The response is not valid gzip: {error}", status=self.status) from error
        try:
            return body.decode(self.headers.get_content_charset("utf-8"), errors="replace")
        except LookupError:
            return body.decode(errors="replace")
