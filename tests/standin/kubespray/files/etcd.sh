# shellcheck shell=bash
# Runs etcd under systemd.
fetch "$ETCD" /usr/local/bin --strip-components=1 --wildcards '*/etcd*'
put /etc/etcd.env <<<"$ENVIRONMENT_FILE"
put /etc/systemd/system/etcd.service <<'UNIT'
[Service]
Type=notify
EnvironmentFile=/etc/etcd.env
ExecStart=/usr/local/bin/etcd
Restart=always

[Install]
WantedBy=multi-user.target
UNIT
converge etcd
