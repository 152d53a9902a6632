---
- name: Send a file of the backup
  hosts: kud_chosen
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Make a folder for root alone
      ansible.builtin.file:
        path: /var/lib/kud-restore
        state: directory
        mode: "0700"

    - name: Copy the file into it
      ansible.builtin.copy:
        src: "{{ kud_file }}"
        dest: "/var/lib/kud-restore/{{ kud_name }}"
        mode: "0600"
      diff: false
