---
- name: Create the cluster and a token to join it
  ansible.builtin.command:
    cmd: bash -s
    stdin: "{{ query('file', 'lib.sh', 'init.sh') | join('\n') }}"
  environment:
    CONTROL_PLANES: "{{ groups['kube_control_plane'] | length }}"
  register: standin_init
  changed_when: true
  delegate_to: "{{ standin_first }}"
  when:
    - inventory_hostname == ansible_play_hosts | first
    - >-
      'unjoined' in ansible_play_hosts | map('extract', hostvars, 'standin_node')
      | map(attribute='stdout_lines', default=[]) | flatten

- name: Join the cluster
  ansible.builtin.command:
    cmd: bash -s
    stdin: "{{ query('file', 'lib.sh', 'join.sh') | join('\n') }}"
  environment:
    JOIN: >-
      {{ commands.control_plane ~ ' --apiserver-advertise-address ' ~ standin_address
         if 'kube_control_plane' in group_names else commands.worker }}
    NODE_NAME: "{{ inventory_hostname }}"
    UNTAINT: "{{ group_names is superset(['kube_control_plane', 'kube_node']) | to_json }}"
  vars:
    commands: "{{ hostvars[ansible_play_hosts | first].standin_init.stdout_lines | last | from_json }}"
  changed_when: true
  when:
    - inventory_hostname != standin_first
    - "'unjoined' in standin_node.stdout_lines | default([])"
