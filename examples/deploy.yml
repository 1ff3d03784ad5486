---
# Deploys a small web server to the cluster that KUBECONFIG names. A second run changes nothing.
- name: Deploy a web server
  hosts: localhost
  gather_facts: false
  vars:
    app_namespace: demo
    app_image: localhost/busybox:1
    app_greeting: Hello from Ansible
    app_wait: true
  module_defaults:
    kubernetes.core.k8s:
      namespace: "{{ app_namespace }}"
      apply: true
  tasks:
    - name: Create the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ app_namespace }}"

    - name: Store the page
      kubernetes.core.k8s:
        template: page.yml.j2

    - name: Store a secret
      kubernetes.core.k8s:
        kind: Secret
        name: web
        definition:
          stringData:
            session-key: for-the-demo-only
      no_log: true

    - name: Run the server, and give it an address
      kubernetes.core.k8s:
        template: web.yml.j2
        wait: "{{ app_wait | bool }}"

    - name: Read the deployment
      kubernetes.core.k8s_info:
        kind: Deployment
        name: web
        namespace: "{{ app_namespace }}"
      register: web

    - name: Show how it is doing
      ansible.builtin.debug:
        msg: "{{ web.resources[0].status.readyReplicas | default(0) }} of {{ web.resources[0].spec.replicas }} replicas are ready"
