{{- $certificate := genSelfSignedCert "doorman" nil (list (printf "doorman.%s.svc" .Release.Namespace)) 1 }}
apiVersion: v1
kind: Secret
metadata: {name: doorman}
data: {tls.crt: {{ $certificate.Cert | b64enc }}, tls.key: {{ $certificate.Key | b64enc }}}
---
apiVersion: v1
kind: Service
metadata: {name: doorman}
spec: {selector: {app: doorman}, ports: [{port: 443, targetPort: 8443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: doorman}
spec:
  selector: {matchLabels: {app: doorman}}
  template:
    metadata: {labels: {app: doorman}}
    spec:
      terminationGracePeriodSeconds: 0
      volumes: [{name: tls, secret: {secretName: doorman}}]
      containers:
        - {name: main, image: {{ .Values.image | quote }}, command: [doorman], volumeMounts: [{name: tls, mountPath: /tls}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: doorman}
webhooks:
  - name: doorman.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [gadgets], operations: [CREATE]}]
    clientConfig:
      caBundle: {{ $certificate.Cert | b64enc }}
      service: {namespace: {{ .Release.Namespace }}, name: doorman, path: /admit}
