# The cluster of hosts.ini, with a few settings: kud plan -f cluster.yaml
apiVersion: kud/v1
kind: Cluster
name: two-nodes
inventory: hosts.ini
kubernetes:
  version: 1.34.3
addons: [nfd]
tests:
  enabled: true
