---
requires_ansible: ">=2.16.0"

action_groups:
  helm:
    - helm
    - helm_info
    - helm_plugin
    - helm_plugin_info
    - helm_releases
    - helm_repository
    - helm_rollback
  k8s:
    - k8s
    - k8s_certificate
    - k8s_cluster_info
    - k8s_config
    - k8s_cp
    - k8s_drain
    - k8s_exec
    - k8s_info
    - k8s_json_patch
    - k8s_log
    - k8s_metadata
    - k8s_port_forward
    - k8s_rollback
    - k8s_rollout
    - k8s_rollout_info
    - k8s_run
    - k8s_scale
    - k8s_service
    - k8s_taint
    - k8s_uri

plugin_routing:
  inventory:
    k8s:
      tombstone:
        removal_version: 6.0.0
        warning_text: >-
          Use the kubernetes.core.pods inventory plugin, or kubernetes.core.k8s_info with ansible.builtin.add_host.
    openshift:
      redirect: community.okd.openshift
  lookup:
    openshift:
      tombstone:
        removal_version: 0.1.0
        warning_text: Use kubernetes.core.k8s instead.
  modules:
    k8s_auth:
      redirect: community.okd.k8s_auth
    k8s_facts:
      tombstone:
        removal_version: 2.0.0
        warning_text: Use kubernetes.core.k8s_info instead.
    k8s_raw:
      tombstone:
        removal_version: 0.1.0
        warning_text: Use kubernetes.core.k8s instead.
    openshift_raw:
      tombstone:
        removal_version: 0.1.0
        warning_text: Use kubernetes.core.k8s instead.
    openshift_scale:
      tombstone:
        removal_version: 0.1.0
        warning_text: Use kubernetes.core.k8s_scale instead.
