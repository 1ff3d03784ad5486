---
# Installs the chart in charts/web. A second run changes nothing; edit the chart or the greeting and run with --diff.
- name: Deploy a web server with Helm
  hosts: localhost
  gather_facts: false
  vars:
    web_namespace: helm-example
    web_image: localhost/busybox:1
    web_greeting: Hello from Helm
  tasks:
    - name: Install or upgrade the release
      kubernetes.core.helm:
        name: web
        namespace: "{{ web_namespace }}"
        create_namespace: true
        chart_ref: "{{ playbook_dir }}/charts/web"
        values:
          image: "{{ web_image }}"
          greeting: "{{ web_greeting }}"
        atomic: true
        timeout: 2m

    - name: Read the release
      kubernetes.core.helm_info:
        name: web
        namespace: "{{ web_namespace }}"
      register: web

    - name: Show what is deployed
      ansible.builtin.debug:
        msg: "{{ web.status.chart }} is {{ web.status.status }} as revision {{ web.status.revision }}"
      when: web.status is defined
