---
# Read-only. It gathers what kubespray does, so that its templates can be rendered as they would be on each host.
- name: Gather facts
  hosts: k8s_cluster:etcd:calico_rr
  gather_facts: false
  become: true
  tasks:
    - name: Gather the system's and the network's
      ansible.builtin.setup:
        gather_subset: "!all,network"
      register: kud_gathered
      no_log: true  # they hold root's environment

    # Ansible would take a second for the memory, since it reads all of the hardware with it.
    - name: Ask for the memory, and for containerd's default specification
      ansible.builtin.raw: >-
        cat /proc/meminfo;
        {{ containerd_bin_dir | default(bin_dir | default('/usr/local/bin')) | quote }}/ctr oci spec 2>/dev/null || echo {}
      register: kud_said
      changed_when: false

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report: "{{ kud_facts | dict2items | rejectattr('key', 'in', kud_interfaces) | items2dict | combine(kud_more) }}"
      vars:
        kud_facts: "{{ kud_gathered.ansible_facts }}"
        # kubespray leaves them out, and a node has one for each pod.
        kud_interfaces: "{{ kud_facts.ansible_interfaces | default([]) | map('replace', '-', '_') | map('regex_replace', '^', 'ansible_') }}"
        # One expression, in which the numbers stay numbers.
        kud_more: >-
          {{ {'ansible_memtotal_mb': (kud_said.stdout | regex_findall('MemTotal: *([0-9]+)') | first | int) // 1024,
              'ansible_swaptotal_mb': (kud_said.stdout | regex_findall('SwapTotal: *([0-9]+)') | first | int) // 1024,
              'ctr_oci_spec': {'stdout': kud_said.stdout | regex_search('(?s)[{].*[}]')} } }}
      no_log: true
