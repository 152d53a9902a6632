---
apiVersion: kud/v1
kind: Addon
description: A service mesh, with sidecars
version: 1.30.3
kubernetes: ">=1.32"
namespace: istio-system
images: ["docker.io/istio/pilot:$VERSION", "docker.io/istio/proxyv2:$VERSION"]
install:
  - chart: oci://ghcr.io/istio/release/charts/base
    release: istio-base
    values:
      # Its webhook would point at an istiod that is not there yet. That chart brings its own.
      defaultRevision: ""
  - chart: oci://ghcr.io/istio/release/charts/istiod
    release: istiod
    values:
      global: {hub: docker.io/istio, tag: "$VERSION"}
