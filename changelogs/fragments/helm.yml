---
minor_changes:
  - helm - the new options ``drift`` and ``ignore_fields`` report or restore the objects of a release that were edited
    or deleted in the cluster.
  - helm - the new option ``recover_pending_after`` recovers a release that a killed run has left in a pending state.
  - helm - the new option ``upgrade_crds`` applies the CRDs of a chart and of its enabled subcharts before an upgrade.
  - helm - when a wait fails, the message names the objects that are not ready, with their pods' reasons and warning
    events.
  - helm - new options ``repo_username``, ``repo_password``, ``pass_credentials``, ``chart_ca_cert``, ``chart_devel``
    and ``post_renderer_args``. The password appears in no argument list.
  - helm_info - the new option ``history`` returns the revisions of a release. Without a name, the module lists
    ``releases``, from one namespace or from all.
  - helm_template - new options ``kube_version`` and ``api_versions``.
