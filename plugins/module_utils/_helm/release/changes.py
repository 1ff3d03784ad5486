"""Decides whether a deployed release needs an upgrade, and says why. docs/helm.md gives the rule.

The inputs decide wherever they can be compared. Only where they cannot does the output count, without its noise.
"""

from __future__ import annotations

import functools
import struct
import time
from collections.abc import Iterable, Iterator

from ..._runtime.data import Object, deep_merge, same
from ..._runtime.errors import CoreException
from ..._runtime.files import write_private
from ..chart import values
from ..cli.binary import Helm
from . import noise
from .deployment import Deployment
from .manifests import differences, documents, secret_data, source_of
from .record import LOCK_FILES, NONE, PUBLISHED, read_record
from .stored import Release, chart_metadata

_MOST_NAMED = 10
_HALF_A_DAY = 12 * 3600
_WAYS_ON = "Set 'upgrade: always' to upgrade it anyway, or 'upgrade: never' to leave it as it is."


def reason_to_upgrade(deployment: Deployment, stored: Release) -> str | None:
    comparison = _Comparison(deployment, stored)
    reasons = filter(None, [comparison.of_values(), comparison.of_chart(), comparison.of_post_renderer()])
    return " ".join(reasons) or comparison.of_output()


def refuse_to_lose_values(deployment: Deployment) -> None:
    """`reset_values` is true by default, so a task that only asks to reuse the release's values would drop them."""
    if not (deployment.options.reset_overrules_reuse and deployment.base) or deployment.task_values is None:
        return
    given = deployment.task_values
    if lost := values.differing_paths(deep_merge(deployment.base.values, given), given):
        raise CoreException(
            f"The task asks to reuse values, but reset_values is true, so the release {deployment.base.name} would "
            f"lose {listed(map('.'.join, lost))}. Set reset_values=false to keep them, or leave out reuse_values and "
            "reset_then_reuse_values to drop them."
        )


def listed(items: Iterable[object], separator: str = ", ") -> str:
    names = list(dict.fromkeys(map(str, items)))
    more = [f"and {len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    return separator.join([*names[:_MOST_NAMED], *more])


class _Comparison:
    """Each `of_` method returns a reason to upgrade, or None."""

    def __init__(self, deployment: Deployment, stored: Release) -> None:
        self._deployment = deployment
        self._options = deployment.options
        self._stored = stored
        self._recorded = read_record(deployment.helm, stored)

    def of_values(self) -> str | None:
        given, stored = self._deployment.task_values, self._stored.values
        if given is None:
            # The deploy will fail with helm's error.
            return "Helm could not read the values."
        if self._options.reuses_values:
            for path in self._nulls_folded_into_defaults:
                stored = values.with_value(stored, path, None)
            given = deep_merge(stored, given)
        elif not (given or self._options.reset_values or self._options.replace):
            # An upgrade that is given no values keeps the old ones.
            return None
        elif not same(given, stored) and self._deployment.dry_run.release:
            # Templates can write to the values that helm stores.
            given = self._deployment.dry_run.release.values
            if not self._stores_inputs_unaltered and noise.agrees(stored, given, [self._deployment.task_values]):
                return None
        paths = values.differing_paths(stored, given)
        return f"These values have changed: {listed(map('.'.join, paths))}." if paths else None

    def of_post_renderer(self) -> str | None:
        if self._recorded is None or self._recorded.post_renderer == self._deployment.post_renderer_digest:
            return None
        if self._options.post_renderer:
            return "The post-renderer, its arguments or its inputs have changed."
        return "The patches have changed." if self._options.patches else "The patches or the post-renderer are gone."

    def of_chart(self) -> str | None:
        recorded = self._recorded
        if not (recorded and self._chart_is_recorded):
            return self._of_stored_chart()
        if self._is_same_archive:
            return self._of_stored_chart() if self._drops_old_defaults else None
        if recorded.chart != self._deployment.record.chart:
            return self._of_stored_chart() or "A subchart has changed."
        # Helm reads an unquoted `1234e56` as a number. Quoting it is an edit that the digest does not show.
        content = self._deployment.chart.content
        is_as_written = content and self._stored.metadata.get("appVersion", "").encode() in content.files["Chart.yaml"]
        return None if is_as_written and not self._drops_old_defaults else self._of_stored_chart()

    def of_output(self) -> str | None:
        if self._recorded and self._subcharts_are_known and self._other_inputs_are_known:
            return None
        deployment, name = self._deployment, self._stored.name
        has_known_inputs = self._subcharts_are_known and not (self._options.post_renderer or self._options.patches)
        planned = deployment.rendered
        if planned is None and has_known_inputs:
            return None
        if planned is None:
            raise CoreException(
                f"The release {name} cannot be compared with the task, because helm could not render it: "
                f"{deployment.dry_run.error} {_WAYS_ON}"
            )
        edits = noise.edits(self._stored.rendered, planned, self._other_renders(), self._stored.namespace)
        if not edits or (has_known_inputs and not self._recorded and self._misses_lookups):
            return None
        objects = listed(edit.subject.identity for edit in edits)
        finding = f"These objects render differently now: {objects}. {self._what_is_unknown}"
        if self._recorded and self._misses_lookups:
            obstacle = f"the chart calls lookup, which finds nothing in a dry run of helm {deployment.helm.version}"
        elif harm := listed(self._harm_of(planned)):
            obstacle = f"an upgrade would {harm}"
        else:
            return finding
        raise CoreException(f"The release {name} was not upgraded, because {obstacle}. {finding} {_WAYS_ON}")

    @property
    def _what_is_unknown(self) -> str:
        if not self._recorded:
            return "The release has no record of its inputs, so they cannot be compared."
        if self._options.post_renderer and self._options.post_renderer.inputs is None:
            return "The post-renderer may read files that post_renderer_inputs does not list."
        return "The release has no record of some of its inputs, so they cannot be compared."

    def _harm_of(self, planned: str) -> Iterator[str]:
        for old, new in differences(self._stored.rendered, planned, self._stored.namespace):
            if old and not new and old.is_deleted_when_dropped:
                yield f"delete the {old.identity}"
            is_written = new and new.is_applied(with_hooks=not self._options.disable_hook)
            if old and new and is_written and secret_data(old.content) != secret_data(new.content):
                yield f"change the {old.identity}"
            # A Secret that is rendered only while lookup misses it would come and go with every run.
            if new and not old and is_written and secret_data(new.content) and self._recorded and self._calls_lookup:
                yield f"create the {new.identity}"

    def _other_renders(self) -> Iterator[str]:
        """Render again at another time. If the chart is known to be unedited, in other states of the release too."""
        deployment = self._deployment
        if (again := deployment.rendered_again(self._later_helm())) is not None:
            yield again
        has_post_renderer = bool(self._options.post_renderer or self._options.patches)
        if not self._subcharts_are_known or (has_post_renderer and not self._recorded):
            return
        if without_lookup := deployment.new_dry_run(with_lookup=False).release:
            yield without_lookup.rendered
        # Without the server, other API versions are offered. That could hide an edit to a post-renderer's files.
        for with_server in (True,) if has_post_renderer else (True, False):
            for as_upgrade in (False, True):
                if (rendered := deployment.template(with_server, as_upgrade)) is not None:
                    yield rendered

    def _later_helm(self) -> Helm:
        """Return a helm whose clock shows another second, minute, hour and date."""
        time.sleep(1 - time.time() % 1)
        now = time.localtime()
        shift = (_HALF_A_DAY + 31 * 60) * (1 if now.tm_hour >= 12 else -1)
        # Go refuses an offset of a day or more, and takes a time zone only from a file.
        offset = max(1 - 2 * _HALF_A_DAY, min(now.tm_gmtoff + shift, 2 * _HALF_A_DAY - 60))
        zone = b"TZif" + bytes(16) + struct.pack(">6llBB", 0, 0, 0, 0, 1, 4, offset, 0, 0) + b"ALT\0"
        return self._deployment.helm.with_environment(TZ=write_private(self._deployment.module.tmpdir, zone))

    @property
    def _misses_lookups(self) -> bool:
        """Whether every render lacks what `lookup` found when the release was deployed."""
        return self._calls_lookup and not self._deployment.helm.supports("--dry-run=server")

    @functools.cached_property
    def _calls_lookup(self) -> bool:
        content = self._deployment.chart.content
        if content is None:
            return False
        return any(b"lookup " in data for path, data in content.all_files() if path.startswith("templates/"))

    @property
    def _chart_is_recorded(self) -> bool:
        if self._recorded is None or self._recorded.chart in (NONE, PUBLISHED):
            return False
        return self._is_same_archive or self._deployment.record.chart != NONE

    @functools.cached_property
    def _is_same_archive(self) -> bool:
        archive = self._recorded.archive if self._recorded else NONE
        return archive != NONE and self._deployment.chart.is_archive(archive)

    @property
    def _drops_old_defaults(self) -> bool:
        return bool(self._recorded and self._recorded.has_old_defaults) and not self._options.reuses_defaults

    @functools.cached_property
    def _subcharts_are_known(self) -> bool:
        """Whether `of_chart` has compared all of the chart."""
        if self._chart_is_recorded:
            return True
        was_published = self._recorded and self._recorded.chart == PUBLISHED
        if was_published and self._options.source.is_published(self._stored.metadata.get("version", "")):
            return True
        content = self._deployment.chart.content
        sources = map(source_of, documents(self._stored.rendered))
        had_subcharts = any(source.split("/")[1:2] == ["charts"] for source in sources)
        return content is not None and not content.subcharts and not had_subcharts

    @property
    def _other_inputs_are_known(self) -> bool:
        if self._options.post_renderer and self._options.post_renderer.inputs is None:
            return False
        # A null for a key that only a subchart has leaves no trace in the stored defaults, applied or not.
        return all(
            values.has_path(self._deployment.shipped_defaults or {}, path) for path in self._nulls_folded_into_defaults
        )

    @functools.cached_property
    def _nulls_folded_into_defaults(self) -> list[values.KeyPath]:
        """The task's nulls that an earlier `--reuse-values` applied to the stored default values, and then dropped."""
        if not self._options.reuses_defaults:
            return []
        absent = [
            path
            for path in values.null_paths(self._deployment.task_values or {})
            if not values.has_path(self._stored.values, path) and not values.has_path(self._stored.defaults, path)
        ]
        if not absent or self._stored.revision == 1:
            return []
        shipped = self._deployment.shipped_defaults
        if shipped is not None and values.same_in_effect(self._stored.defaults, shipped, self._stored.values):
            return []
        return absent

    def _of_stored_chart(self) -> str | None:
        """Compare what helm stores of a chart, which is all but its subcharts."""
        stored = self._stored
        metadata, files, defaults = self._chart_as_helm_would_store_it()
        old, new = (f"{each.get('name')}-{each.get('version')}" for each in (stored.metadata, metadata))
        if old != new:
            return f"The chart has changed from {old} to {new}."
        old_files, new_files = _comparable(stored.files), _comparable(files)
        edited = sorted(path for path in {*old_files, *new_files} if old_files.get(path) != new_files.get(path))
        if metadata != stored.metadata:
            edited.append("Chart.yaml")
        if self._defaults_differ(defaults):
            edited.append("values.yaml")
        return f"These files of the chart have changed: {listed(edited)}." if edited else None

    def _chart_as_helm_would_store_it(self) -> tuple[Object, dict[str, str], Object]:
        deployment, stored = self._deployment, self._stored
        if planned := deployment.dry_run.release:
            return planned.metadata, planned.files, planned.defaults
        # A chart that refuses to be upgraded must not fail an identical task. Helm stores only enabled dependencies.
        metadata = {**chart_metadata(deployment.chart.show()), "dependencies": stored.metadata["dependencies"]}
        files = deployment.chart.content.files if deployment.chart.content else {}
        shipped = deployment.merged_by_helm(
            [values.private_file_flag(deployment.module, files.get("values.yaml", b""))]
        )
        texts = {path: data.decode(errors="surrogateescape") for path, data in files.items()}
        # The stored defaults may also hold those of the subcharts.
        return metadata, texts, deep_merge(stored.defaults, shipped or {})

    def _defaults_differ(self, defaults: Object) -> bool:
        stored = self._stored
        # `--reuse-values` ignores the chart's defaults, and stores the release's values among those of the old chart.
        if self._options.reuses_defaults or values.same_in_effect(defaults, stored.defaults, stored.values):
            return False
        again = None if self._stores_inputs_unaltered else self._deployment.new_dry_run(self._later_helm()).release
        if again is None:
            return True
        old, new, other = (deep_merge(each, stored.values) for each in (stored.defaults, defaults, again.defaults))
        return not noise.agrees(values.without_nulls(old), values.without_nulls(new), [values.without_nulls(other)])

    @property
    def _stores_inputs_unaltered(self) -> bool:
        return self._deployment.helm.supports("unaltered defaults")


def _comparable(files: dict[str, str]) -> dict[str, str]:
    """Leave out the lock files, empty schemas, and the files that helm stores as metadata and default values."""
    skipped = {"Chart.yaml", "requirements.yaml", "values.yaml", *LOCK_FILES}
    return {
        path: text for path, text in files.items() if path not in skipped and (text or path != "values.schema.json")
    }
