---
apiVersion: kud/v1
kind: Addon
description: What NAME is for
# The version of its charts, unless cluster.yaml asks for another.
version: 0.1.0
# kubernetes: ">=1.32"
# requires: [cert-manager]
namespace: "NAME"
install:
  - manifest: manifest.yaml
  # - chart: oci://registry.example.com/charts/NAME
  #   values: {replicas: 2}
# kud waits for workloads, CRDs and webhooks by itself. Name what else shows that the addon is ready:
# ready:
#   - {apiVersion: example.com/v1, kind: Thing, name: main, condition: Available}
