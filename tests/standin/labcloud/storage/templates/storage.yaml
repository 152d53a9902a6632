apiVersion: v1
kind: ServiceAccount
metadata: {name: labcloud-storage}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: labcloud-storage}
rules: [{apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: labcloud-storage}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: labcloud-storage}
subjects: [{kind: ServiceAccount, name: labcloud-storage, namespace: {{ .Release.Namespace }}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: labcloud-storage}
spec:
  selector: {matchLabels: {app: labcloud-storage}}
  template:
    metadata: {labels: {app: labcloud-storage}}
    spec:
      serviceAccountName: labcloud-storage
      terminationGracePeriodSeconds: 1
      securityContext: {runAsUser: 0}
      volumes: [{name: disks, hostPath: {path: /var/lib/labcloud, type: DirectoryOrCreate}}]
      containers:
        - name: main
          image: {{ required "it needs an image" .Values.image | quote }}
          command: [labcloud, storage]
          volumeMounts: [{name: disks, mountPath: /var/lib/labcloud}]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: LABCLOUD_TOKEN, valueFrom: {secretKeyRef: {name: labcloud, key: token}}}
