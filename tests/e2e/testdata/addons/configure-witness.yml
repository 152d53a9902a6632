---
# Written as in KUD's time: old groups, base_dest and kud_inventory_folder.
- name: Record what an addon is given
  hosts: kube-master
  gather_facts: false
  tasks:
    - name: Write it down
      ansible.builtin.copy:
        dest: "{{ base_dest }}/witness.json"
        content: "{{ given | to_json }}"
        mode: "0600"
      delegate_to: localhost
      vars:
        given:
          workers: "{{ groups['kube-node'] | join(' ') }}"
          folder: "{{ lookup('ansible.builtin.env', 'kud_inventory_folder') }}"
          csar: "{{ lookup('ansible.builtin.env', 'CSAR_DIR') }}"
          config: "{{ lookup('ansible.builtin.env', 'ANSIBLE_CONFIG') }}"
          greeting: "{{ greeting | default('') }}"
