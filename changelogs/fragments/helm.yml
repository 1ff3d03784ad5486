breaking_changes:
  - >-
    helm - where the inputs of a release cannot be compared, a task that was ok with a warning now upgrades once if the
    rendered objects differ, or fails if that would delete an object or change a Secret. Find such releases with
    ``--check --diff``, then run the task once with ``upgrade: always``, or set ``upgrade: never``.
  - >-
    helm - the helm-diff plugin is no longer consulted, so a template that uses ``lookup``, the time or random text causes
    no upgrade. Set ``upgrade: always`` on a task that has to upgrade on every run.
  - >-
    helm - ``dependency_update`` deploys a newer subchart that it has fetched. To keep the versions in ``Chart.lock``, use
    ``dependency_build: true`` in its place.
  - >-
    helm - ``state: absent`` finishes the uninstall of a release in ``uninstalling``, or fails. If a hook blocks it, set
    ``disable_hook: true``.
  - >-
    helm - ``upgrade_crds`` fails if a CRD would lose a served version, or a field that a stored object uses. Use a newer
    chart, or set ``upgrade_crds: false``.
  - >-
    helm - ``drift: warn`` fails if an object cannot be compared. Give the user ``get`` and ``patch`` on the release's
    objects, or set ``drift: ignore``.
  - >-
    helm, helm_template - an item of ``set_values`` that names a variable of the environment is refused, unless its type is
    ``literal``, which keeps the text. Replace ``$NAME`` by ``{{ lookup('env', 'NAME') }}``.
  - >-
    helm, helm_template - a values file with an inline ``!vault`` value is refused, where the ciphertext was deployed. Load
    the file with ``vars_files``, and pass the value in ``sensitive_values`` or ``release_values``.
  - >-
    helm_rollback - without ``to_revision``, the task is ok if the newest revision is a deployed rollback. To go further
    back, or to undo the rollback, give ``to_revision``.
  - >-
    helm_info - an unknown word in ``release_state`` is refused. Correct or remove it.
  - >-
    helm_plugin - ``state: latest`` fails if the plugin is not installed, so install it first. ``keyring`` fails with
    Helm 3, which cannot verify a plugin, so remove it there.
  - >-
    helm, helm_info - an empty ``release_namespace`` is refused, where the task acted on the release of that name in the
    context's namespace. Name the namespace.
  - >-
    helm - a task with ``reuse_values`` or ``reset_then_reuse_values`` fails if ``reset_values``, which is true by default,
    would drop a value of the release. Set ``reset_values: false`` to keep the values, or remove the other option.
  - >-
    helm_plugin - ``keyring`` is refused with ``state: latest``, whose update helm does not verify with it. Use
    ``state: present`` with ``plugin_version``.
minor_changes:
  - helm - ``sensitive_values`` are deployed like other values, and shown in no result, diff, error or argument list.
  - helm - ``dependency_build`` fetches the subcharts that ``Chart.lock`` names.
  - helm, helm_rollback - a changed result says why in ``reason``.
  - helm - ``patches`` edits the rendered objects with strategic merge or JSON patches, on Helm 3 and 4.
  - helm - ``test`` runs the chart's tests after an install or an upgrade.
  - >-
    helm - an unchanged release from a repository needs no download and no render of the chart, and consecutive tasks
    share the repository's index.
bugfixes:
  - >-
    helm - edits are deployed after ``atomic`` or a rollback has undone a deploy, in a subchart of a release that another
    tool made, in a file that a post-renderer reads, and when a patched copy gives way to the published chart.
  - helm - the diff is taken against the last deployed revision, as helm's upgrade is, and not against a failed one.
  - helm, helm_rollback - a deploy, uninstall or rollback that fails after it has altered the release reports ``changed``.
  - helm - an install that was killed or has failed is repeated with its install hooks.
  - helm - ``drift`` sees a key that was added to a Service's selector, and leaves an injected ``caBundle`` alone.
  - helm - check mode works when an earlier ``helm_repository`` task of the play adds the chart's repository.
  - helm - ``remote_src`` set to false also ships the files of ``set_values``.
  - helm, helm_template - ``update_repo_cache`` fails only if the chart's own repository does not answer.
security_fixes:
  - The Helm modules keep the values of a release's Secrets out of errors and out of Ansible's output.
  - The password of ``helm_pull``, and a password inside a URL, reach helm in a private file and not as an argument.
