apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  annotations: {install: {{ .Release.IsInstall | quote }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations: {greeting: {{ .Values.greeting | quote }}, version: {{ .Chart.Version | quote }}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: {{ .Values.image | quote }}
          command: [sh, -ec, {{ printf "%s; touch /tmp/ready; sleep inf" .Values.start | quote }}]
          readinessProbe: {exec: {command: [ls, /tmp/ready]}, periodSeconds: 1}
{{- if .Values.hook }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-hook
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      containers:
        - {name: main, image: {{ .Values.image | quote }}, command: [sh, -c, {{ .Values.hook | quote }}]}
{{- end }}
