---
# Raw, because kubespray is what installs Python on a bare node.
- name: Prepare the nodes for kubespray
  hosts: k8s_cluster:etcd
  gather_facts: false
  become: true
  tasks:
    - name: Provide the name python, which KUD-era playbooks call
      ansible.builtin.raw: >-
        sh -c 'if [ -x /usr/bin/python3 ] && [ -w /usr/bin ] && [ ! -e /usr/bin/python ];
        then ln -sf python3 /usr/bin/python && echo linked; fi'
      register: kud_python
      changed_when: "'linked' in kud_python.stdout"

    # With the mark on the nodes, a run that has no state keeps these defaults too.
    - name: Mark whether the cluster has the defaults of installer.sh
      ansible.builtin.raw: >-
        sh -c 'mark=/etc/kud/installer-defaults;
        {% if kud_installer_defaults %}[ -e $mark ] || { mkdir -p /etc/kud && touch $mark && echo marked; }
        {% else %}[ ! -e $mark ] || { rm $mark && echo marked; }{% endif %}'
      register: kud_mark
      changed_when: "'marked' in kud_mark.stdout"
