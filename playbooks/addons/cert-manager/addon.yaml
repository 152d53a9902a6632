---
apiVersion: kud/v1
kind: Addon
description: Certificates that are issued and renewed in the cluster
version: v1.21.1
ranForReal: true
kubernetes: ">=1.31"
conflicts: {cert_manager_enabled: "true"}
needsWorker: true
namespace: cert-manager
images:
  - quay.io/jetstack/cert-manager-controller:$VERSION
  - quay.io/jetstack/cert-manager-cainjector:$VERSION
  - quay.io/jetstack/cert-manager-webhook:$VERSION
  - quay.io/jetstack/cert-manager-acmesolver:$VERSION
install:
  - chart: oci://quay.io/jetstack/charts/cert-manager
    values:
      crds: {enabled: true}
      # kud asks the webhook itself.
      startupapicheck: {enabled: false}
