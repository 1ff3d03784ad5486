---
# Installs the chart in charts/web and keeps it healthy. A second run changes nothing. Things to try, with --diff:
#
# - Drift: run `kubectl -n helm-example scale deployment/web --replicas=0`. The next run restores the Deployment.
# - Recovery: kill helm with SIGKILL during an upgrade. A run with `-e web_stuck_after=10s` recovers the release.
# - Rollback: run with `-e web_image=localhost/missing:1 -e web_timeout=20s`. The play says why the upgrade failed,
#   and returns to the last good revision.
- name: Deploy a web server with Helm
  hosts: localhost
  gather_facts: false
  vars:
    web_namespace: helm-example
    web_image: localhost/busybox:1
    web_greeting: Hello from Helm
    web_timeout: 2m
    # Longer than any deploy takes, so that a run that is still in progress is never taken for a stuck one.
    web_stuck_after: 15m
  tasks:
    - name: Deploy the release, and roll a failed upgrade back
      block:
        - name: Install or upgrade the release
          kubernetes.core.helm:
            name: web
            namespace: "{{ web_namespace }}"
            create_namespace: true
            chart_ref: "{{ playbook_dir }}/charts/web"
            values:
              image: "{{ web_image }}"
              greeting: "{{ web_greeting }}"
            drift: correct
            recover_pending_after: "{{ web_stuck_after }}"
            wait: true
            timeout: "{{ web_timeout }}"
      rescue:
        - name: Look for a failed revision
          kubernetes.core.helm_info:
            name: web
            namespace: "{{ web_namespace }}"
            release_state: [failed]
          register: web_failed

        - name: Stop if the failure left nothing to roll back
          ansible.builtin.fail:
            msg: "{{ ansible_failed_result.msg }}"
          when: web_failed.status is not defined

        - name: Return to the last good revision
          kubernetes.core.helm_rollback:
            name: web
            namespace: "{{ web_namespace }}"
            wait: true

    - name: Read the release and its history
      kubernetes.core.helm_info:
        name: web
        namespace: "{{ web_namespace }}"
        history: true
      register: web

    - name: Show what is deployed
      ansible.builtin.debug:
        msg:
          - "{{ web.status.chart }} is {{ web.status.status }} as revision {{ web.status.revision }}"
          - "{{ web.history | map(attribute='description') }}"
      when: web.status is defined
