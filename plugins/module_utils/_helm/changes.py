"""Decides with helm alone whether a deployed release needs an upgrade.

Comparing output is not enough: a chart that prints random text or the time would be upgraded on every run.
"""

from __future__ import annotations

import time

from .._data import Object, deep_merge, same
from .._errors import CoreException
from .._yaml import load_file
from .chart import show_chart
from .command import expand
from .deployment import Deployment
from .manifests import differing_sources, leaves, same_output
from .release import Release

UNSURE = (
    "The default idempotency check can fail to report changes in certain cases. "
    "Install helm diff >= 3.4.1 for better results."
)
_NOT_RENDERED = (
    "Helm could not render the upgrade in a dry run, so only the chart's version and the values were compared. "
    "To see helm's error, run 'helm upgrade --dry-run=server' with this chart and these values."
)


def needs_upgrade(deployment: Deployment, stored: Release) -> bool:
    rehearsal = deployment.rehearsal
    if rehearsal is None:
        return _declared_inputs_differ(deployment, stored)
    if rehearsal.chart != stored.chart or not same(rehearsal.values, stored.values):
        return True
    if same_output(rehearsal.rendered, stored.rendered):
        return False
    if _chart_content_differs(rehearsal, stored) or _unrecorded_inputs_differ(deployment, rehearsal, stored):
        return True
    deployment.module.warn(UNSURE)
    return False


def _chart_content_differs(rehearsal: Release, stored: Release) -> bool:
    # With reuse_values, helm folds the user's values into the defaults; only defaults that take effect count.
    new, old = (_without_nulls(deep_merge(release.defaults, release.values)) for release in (rehearsal, stored))
    return _sources(rehearsal) != _sources(stored) or not same(new, old)


def _without_nulls(values: Object) -> Object:
    """To helm, null removes a key."""
    return {
        key: _without_nulls(value) if isinstance(value, dict) else value
        for key, value in values.items()
        if value is not None
    }


def _sources(release: Release) -> dict[str, str]:
    # The dependencies of a chart of API version 1, which every `helm dependency update` may rewrite.
    return {name: text for name, text in release.sources.items() if not name.startswith("requirements.")}


def _unrecorded_inputs_differ(deployment: Deployment, rehearsal: Release, stored: Release) -> bool:
    """Look for an edit to a subchart or a post-renderer, of which helm stores only the output.

    A difference counts if it is still there when the chart is rendered at another time and as another revision.
    """
    # A local subchart may be a library, whose edits show in the parent's output.
    everywhere = deployment.options["post_renderer"] or deployment.chart.has_local_subcharts
    rendered_at = int(time.time())
    sources = {
        path for path in differing_sources(stored.rendered, rehearsal.rendered) if everywhere or "/charts/" in path
    }
    old, new = leaves(stored.rendered, sources), leaves(rehearsal.rendered, sources)
    places = {place for place in {*old, *new} if old.get(place) != new.get(place)}
    while places:
        clock_moved = int(time.time()) != rendered_at
        control = deployment.rehearse_first_install(rehearsal)
        if control is None:
            return False
        again = leaves(control.rendered, sources)
        places = {place for place in places if again.get(place) == new.get(place)}
        if clock_moved:
            break
        if places and int(time.time()) == rendered_at:
            time.sleep(1 - time.time() % 1)
    return bool(places)


def _declared_inputs_differ(deployment: Deployment, stored: Release) -> bool:
    """Compare what can be compared without rendering, so that a release that is in place does not fail its task."""
    module = deployment.module
    metadata = show_chart(module, deployment.helm)
    chart = tuple(str(metadata.get(field) or "") for field in ("name", "version", "appVersion"))
    values = {} if module.params["values_files"] else module.params["release_values"] or {}
    try:
        for path in module.params["values_files"] or ():
            for document in load_file(expand(path)):
                values.update(document)
    except (CoreException, TypeError, ValueError):
        return True
    if chart != stored.chart or values != stored.values:
        return True
    module.warn(UNSURE)
    module.warn(_NOT_RENDERED)
    return False
