---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kata-deploy
  namespace: {{ .Release.Namespace }}
  labels:
    name: kata-deploy
spec:
  selector:
    matchLabels:
      name: kata-deploy
  template:
    metadata:
      labels:
        name: kata-deploy
    spec:
      serviceAccountName: kata-deploy
      terminationGracePeriodSeconds: 5
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: kube-kata
          image: {{ .Values.image.reference }}:{{ .Values.image.tag }}
          command: [sh, -c, {{ .Files.Get "files/label-node.sh" | toJson }}]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
