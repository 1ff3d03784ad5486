---
# Ships a version of an application, tries a broken one, and returns to the good one.
- name: Release the shop
  hosts: localhost
  gather_facts: false
  vars:
    app_namespace: shop
    app_image: localhost/busybox:1
    app_version: "1"
    app_page: "{{ site.name }}"
    app_deadline: 30
  module_defaults:
    kubernetes.core.k8s:
      namespace: "{{ app_namespace }}"
      apply: true
      field_validation: strict
      wait: true
      wait_strict: true
  tasks:
    - name: Create the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ app_namespace }}"

    - name: Store the site under a name that changes with it
      kubernetes.core.k8s_config:
        name: site
        namespace: "{{ app_namespace }}"
        files: [site]
        append_hash: true
      register: site

    - name: Store the secret settings
      kubernetes.core.k8s_config:
        kind: Secret
        name: web
        namespace: "{{ app_namespace }}"
        env_files: [web.env]

    - name: Apply the directory, and delete what has left it
      kubernetes.core.k8s:
        src: shop
        prune:
          name: shop
          namespace: "{{ app_namespace }}"

    - name: Run the migration, in a new Job if it has changed
      kubernetes.core.k8s:
        template: migration.yml.j2
        recreate: true

    - name: Read what it printed
      kubernetes.core.k8s_log:
        kind: Job
        name: migration
        namespace: "{{ app_namespace }}"
      register: migration

    - name: Roll out the web server
      kubernetes.core.k8s:
        template: web.yml.j2

    - name: Restart it, so that it reads its secret again
      kubernetes.core.k8s_rollout:
        name: web
        namespace: "{{ app_namespace }}"
        state: restarted
        wait: true

    - name: Try an image that does not exist
      block:
        - name: Roll out the broken image
          kubernetes.core.k8s:
            template: web.yml.j2
            wait_timeout: 600
          vars:
            app_image: localhost/no-such-image:2
            app_deadline: 5
      rescue:
        - name: Say why it failed
          ansible.builtin.debug:
            msg: "{{ ansible_failed_result.msg }}"

        - name: Return to the last revision
          kubernetes.core.k8s_rollback:
            kind: Deployment
            name: web
            namespace: "{{ app_namespace }}"

    - name: Wait until the rollout is complete
      kubernetes.core.k8s_rollout_info:
        name: web
        namespace: "{{ app_namespace }}"
        wait: true
      register: rollout

    - name: Report
      ansible.builtin.debug:
        msg: "{{ migration.log | trim }}; revision {{ rollout.status.revision }} runs {{ rollout.history[-1].images[0] }}"
