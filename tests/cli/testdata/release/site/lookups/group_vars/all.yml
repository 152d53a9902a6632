site_zone: "{{ lookup('env', 'SITE_ZONE') }}"
site_motd: "{{ lookup('file', inventory_dir + '/motd.txt') }}"
site_empty: "{{ lookup('file', '/dev/null') }}"
site_key: "{{ lookup('file', '~/absent', errors='ignore') }}"
