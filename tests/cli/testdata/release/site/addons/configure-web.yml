- hosts: localhost
  tasks:
    - template: {src: web.j2, dest: "/tmp/web-{{ web_replicas }}-{{ colour | default('') }}"}
