---
- name: Install Node Feature Discovery
  hosts: localhost
  gather_facts: false
  vars:
    # A kustomize folder or URL. kubectl needs git for a URL.
    kud_nfd_source: >-
      {{ nfd_source | default('https://github.com/kubernetes-sigs/node-feature-discovery/deployment/overlays/default?ref=v0.19.0') }}
  tasks:
    - name: Apply the manifests
      ansible.builtin.command:
        argv: [kubectl, apply, --kustomize, "{{ kud_nfd_source }}"]
      register: kud_nfd_applied
      changed_when: kud_nfd_applied.stdout_lines | reject('search', ' unchanged$') | list | length > 0

    - name: Wait for the roll-out
      ansible.builtin.command:
        argv: [kubectl, --namespace, node-feature-discovery, rollout, status, "{{ item }}", --timeout=10m]
      changed_when: false
      loop:
        - deployment/nfd-master
        - daemonset/nfd-worker
