apiVersion: kud/v1
kind: Cluster
terraform: .
# Kata needs KVM, which Hetzner's cloud servers lack.
kata: {enabled: false}
kubespray:
  # The private network's MTU is 1450, and VXLAN takes 50 of it.
  vars: {calico_mtu: 1400}
