{{- range $name, $shim := omit .Values.shims "disableAll" }}
{{- if $shim.enabled }}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: kata-{{ $name }}
  # As in the real chart. Helm overwrites it, which is no drift.
  labels: {app.kubernetes.io/managed-by: kata-deploy}
handler: runc
overhead:
  podFixed:
    cpu: 10m
    memory: 32Mi
scheduling:
  nodeSelector:
    katacontainers.io/kata-runtime: "true"
{{- end }}
{{- end }}
