apiVersion: kud/v1
kind: Cluster
terraform: .
# Kata needs KVM, which the default instance types lack.
kata: {enabled: false}
