"""Decides with helm alone whether a deployed release needs an upgrade. docs/helm.md gives the rule.

The inputs decide. Different output proves an edit only for a chart that always renders the same: a `lookup`, a random
password or the time would otherwise restart pods on every run.
"""

from __future__ import annotations

import functools
import re
import time
from collections.abc import Iterable, Iterator

from ..._runtime.data import Object, deep_merge, same
from ..._runtime.masking.credentials import strings_in
from ..chart import values
from . import manifests
from .deployment import Deployment
from .record import LOCK_FILES, NONE, stored_record
from .stored import Release, chart_metadata

# The reference's text, which playbooks match.
UNSURE = (
    "The default idempotency check can fail to report changes in certain cases. "
    "Install helm diff >= 3.4.1 for better results."
)
_HOW_TO_DEPLOY = (
    "To deploy it anyway, run the task once with 'upgrade: always'. If a post-renderer reads files, list them in "
    "'post_renderer_inputs', so that an edit to them is noticed."
)
_MOST_OBJECTS_NAMED = 20

# What can give another result with the same chart and values.
_UNREPEATABLE = {
    # The cluster and the network.
    "lookup",
    "getHostByName",
    "Capabilities",
    # The release's history. `Release` stands for the whole object, as in `toJson .Release`.
    "Revision",
    "IsInstall",
    "IsUpgrade",
    "Release",
    # The clock. The date functions use it when they are given something that is not a date.
    "now",
    "ago",
    "date",
    "dateInZone",
    "date_in_zone",
    "htmlDate",
    "htmlDateInZone",
    "durationRound",
    # Chance, salts included.
    "randAlpha",
    "randAlphaNum",
    "randAscii",
    "randBytes",
    "randInt",
    "randNumeric",
    "shuffle",
    "uuidv4",
    "bcrypt",
    "htpasswd",
    "encryptAES",
    "genCA",
    "genCAWithKey",
    "genPrivateKey",
    "genSelfSignedCert",
    "genSelfSignedCertWithKey",
    "genSignedCert",
    "genSignedCertWithKey",
    # The order of a Go map.
    "keys",
    "values",
}
_WRITES_TO_VALUES = {"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}
_STRING = r'"(?:\\.|[^"\\\n])*"|`[^`]*`'
_COMMENT_OR_ACTION = re.compile(rf"\{{\{{-?\s*/\*.*?\*/|\{{\{{((?:{_STRING}|[^}}]|\}}(?!\}}))*)", re.DOTALL)
_FUNCTION = re.compile(r"(?<![\w.$])[a-z]\w*")
_BUILT_IN_OBJECT = re.compile(r"\b(?:Capabilities|Revision|IsInstall|IsUpgrade|Release(?!\.))\b")


def needs_upgrade(deployment: Deployment, stored: Release) -> bool:
    return _Comparison(deployment, stored).needs_upgrade()


def names_used(text: str) -> set[str]:
    """Return the functions that a template calls, and those built-in objects it reads that can change on their own."""
    names = set()
    for action in _COMMENT_OR_ACTION.findall(text):
        names.update(_BUILT_IN_OBJECT.findall(action))
        # A string that holds a template may be given to `tpl`.
        templates = [string for string in re.findall(_STRING, action) if "{{" in string]
        functions = set(_FUNCTION.findall(" ".join([re.sub(_STRING, " ", action), *templates])))
        if "sortAlpha" in functions:
            functions -= {"keys", "values"}
        names |= functions
    return names


def _names_used_by_chart(files: Iterable[tuple[str, str]], release: Release) -> set[str]:
    names = set()
    other_texts = [*strings_in(release.values), *strings_in(release.defaults)]
    for path, text in files:
        if path.startswith("templates/"):
            names |= names_used(text)
        else:
            other_texts.append(text)
    if "tpl" in names:
        # It renders values and other files as templates.
        for text in other_texts:
            names |= names_used(text)
    return names


class _Comparison:
    def __init__(self, deployment: Deployment, stored: Release) -> None:
        self._deployment = deployment
        self._options = deployment.options
        self._stored = stored
        self._recorded = stored_record(stored)

    def needs_upgrade(self) -> bool:
        if self._recorded and self._recorded.differs_from(self._deployment.record):
            return True
        if self._options.reuses_values and self._task_values_differ():
            return True
        if self._record_covers_all_files and self._app_version_is_as_written and not self._task_values_differ():
            return False

        planned = self._deployment.dry_run.release
        if planned is None:
            return self._differs_without_dry_run()
        if not self._options.reuses_values and not same(planned.values, self._stored.values):
            return True
        if self._stored_chart_differs(planned):
            return True

        differences = self._output_differences(self._stored, planned)
        if not differences or self._record_covers_all_files:
            return False
        if self._output_is_repeatable(planned):
            return True
        if self._chart_is_published and self._other_inputs_are_known:
            self._warn_as_the_reference_does()
        else:
            self._warn_about(differences)
        return False

    @property
    def _record_covers_all_files(self) -> bool:
        if self._recorded is None or NONE in (self._recorded.chart, self._deployment.record.chart):
            return False
        return self._other_inputs_are_known

    @property
    def _app_version_is_as_written(self) -> bool:
        """Helm reads an unquoted `1234e56` as a number. Quoting it is an edit that the digest does not show."""
        content = self._deployment.chart.content
        app_version = self._stored.metadata.get("appVersion", "")
        return content is not None and app_version.encode() in content.files.get("Chart.yaml", b"")

    @property
    def _chart_is_published(self) -> bool:
        return self._deployment.chart.is_published(self._stored.metadata.get("version", ""))

    @property
    def _other_inputs_are_known(self) -> bool:
        if self._deployment.post_renderer and (self._recorded is None or self._options.post_renderer_inputs is None):
            return False
        # A null for a key that only a subchart has leaves no trace in the stored defaults, applied or not.
        return all(
            values.has_path(self._deployment.shipped_defaults or {}, path) for path in self._nulls_folded_into_defaults
        )

    def _task_values_differ(self) -> bool:
        given = self._deployment.task_values
        if given is None:
            # The deploy will fail with helm's error.
            return True
        if self._options.reuses_values:
            stored = self._stored.values
            for path in self._nulls_folded_into_defaults:
                stored = deep_merge(stored, _null_at(path))
            return not same(deep_merge(stored, given), stored)
        if not given and not self._options.reset_values and not self._options.replace:
            # An upgrade that is given no values keeps the old ones.
            return False
        return not same(given, self._stored.values)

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

    def _stored_chart_differs(self, planned: Release) -> bool:
        return (
            planned.metadata != self._stored.metadata
            or self._files_differ(planned.files.items())
            or self._defaults_differ(planned.defaults)
        )

    def _files_differ(self, files: Iterable[tuple[str, str]]) -> bool:
        return _comparable(files) != _comparable(self._stored.files.items())

    def _defaults_differ(self, defaults: Object) -> bool:
        # `--reuse-values` ignores the chart's defaults, and stores the release's values among those of the old chart.
        if self._options.reuses_defaults or values.same_in_effect(defaults, self._stored.defaults, self._stored.values):
            return False
        return not self._helm_stores_altered_defaults or self._chart_avoids(_UNREPEATABLE)

    @property
    def _helm_stores_altered_defaults(self) -> bool:
        """Old helm stores the default values as the templates left them, which may be with a random password."""
        return not self._deployment.helm.is_at_least("3.13.0")

    def _output_differences(self, before: Release, after: Release) -> list[manifests.Difference]:
        return manifests.differences(before.rendered, after.rendered, self._stored.namespace)

    def _output_is_repeatable(self, planned: Release) -> bool:
        # A null that helm drops from the dry run's values alters the output too.
        if not all(values.has_path(planned.values, path) for path in values.null_paths(self._stored.values)):
            return False
        # So does a default that the dry run has again, and that a null had removed from the release.
        stored = self._stored
        if self._options.reuses_defaults and values.nulls_without_default(
            stored.values, stored.defaults, planned.defaults
        ):
            return False
        if not self._chart_avoids(_UNREPEATABLE):
            return False
        reads_its_own_writes = self._options.reuses_defaults and self._helm_stores_altered_defaults
        if reads_its_own_writes and not self._chart_avoids(_WRITES_TO_VALUES):
            return False
        if not self._deployment.post_renderer:
            return True
        # A post-renderer's code cannot be read as a template can, so run it again when the clock has moved on.
        time.sleep(1 - time.time() % 1)
        again = self._deployment.new_dry_run().release
        return again is not None and not self._output_differences(planned, again)

    def _chart_avoids(self, names: set[str]) -> bool:
        """Whether it is certain that neither the chart nor a subchart uses any of these."""
        # The stored files often settle it, which saves downloading the chart for its subcharts.
        if names & _names_used_by_chart(self._stored.files.items(), self._stored):
            return False
        content = self._deployment.chart.content
        if content is None:
            return False
        return not names & _names_used_by_chart(_as_text(content.all_files()), self._stored)

    def _differs_without_dry_run(self) -> bool:
        """Compare the inputs alone, so that a chart that refuses to be upgraded does not fail an identical task."""
        chart = self._deployment.chart
        # Helm stores only the dependencies that are enabled.
        metadata = {**chart_metadata(chart.show()), "dependencies": self._stored.metadata["dependencies"]}
        if self._task_values_differ() or metadata != self._stored.metadata:
            return True
        if chart.is_local and chart.content and self._local_files_differ(chart.content.files):
            return True
        if not (self._chart_is_published and self._other_inputs_are_known):
            self._deployment.module.warn(UNSURE)
            self._deployment.module.warn(
                f"The values and the chart's own templates and files are those of the release {self._stored.name}, so "
                f"it was not upgraded. Nothing else could be compared, because helm could not render the upgrade: "
                f"{self._deployment.dry_run.error} {_HOW_TO_DEPLOY}"
            )
        return False

    def _local_files_differ(self, files: dict[str, bytes]) -> bool:
        if self._files_differ(_as_text(files.items())):
            return True
        values_flag = values.private_file_flag(self._deployment.module, files.get("values.yaml", b""))
        shipped = self._deployment.merged_by_helm([values_flag]) or {}
        # The stored defaults may also hold those of the subcharts.
        return self._defaults_differ(deep_merge(self._stored.defaults, shipped))

    def _warn_about(self, differences: list[manifests.Difference]) -> None:
        titles = [each.title for each in differences if each.is_deployed(with_hooks=not self._options.disable_hook)]
        if not titles:
            return
        objects = "; ".join(titles[:_MOST_OBJECTS_NAMED])
        if len(titles) > _MOST_OBJECTS_NAMED:
            objects += f"; and {len(titles) - _MOST_OBJECTS_NAMED} more"
        self._deployment.module.warn(UNSURE)
        self._deployment.module.warn(
            f"The release {self._stored.name} was not upgraded, although these objects render differently now: "
            f"{objects}. The output can differ without an edit, as with lookup, random text or the time, and the "
            f"release has no record of all its inputs. {_HOW_TO_DEPLOY}"
        )

    def _warn_as_the_reference_does(self) -> None:
        """The reference's tests demand its warning in check mode, for a registry's chart that prints the time."""
        module = self._deployment.module
        is_check_of_registry_chart = module.check_mode and self._options.chart_ref.startswith("oci://")
        if is_check_of_registry_chart and "now" in _names_used_by_chart(self._stored.files.items(), self._stored):
            module.warn(UNSURE)


def _null_at(path: values.KeyPath) -> Object:
    key, *rest = path
    return {key: _null_at(tuple(rest)) if rest else None}


def _as_text(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, str]]:
    return ((path, data.decode(errors="surrogateescape")) for path, data in files)


def _comparable(files: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Leave out the lock files, empty schemas, and the files that helm stores as metadata and default values."""
    skipped = {"Chart.yaml", "requirements.yaml", "values.yaml", *LOCK_FILES}
    return {path: text for path, text in files if path not in skipped and (text or path != "values.schema.json")}
