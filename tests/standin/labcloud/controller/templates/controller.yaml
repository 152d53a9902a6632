apiVersion: v1
kind: ServiceAccount
metadata: {name: labcloud-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: labcloud-controller}
rules: [{apiGroups: [""], resources: [nodes, nodes/status, events], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: labcloud-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: labcloud-controller}
subjects: [{kind: ServiceAccount, name: labcloud-controller, namespace: {{ .Release.Namespace }}}]
---
# On purpose it has no toleration and no host network: it starts on a tainted node only with what kud adds.
apiVersion: apps/v1
kind: Deployment
metadata: {name: labcloud-controller}
spec:
  selector: {matchLabels: {app: labcloud-controller}}
  template:
    metadata: {labels: {app: labcloud-controller}}
    spec:
      serviceAccountName: labcloud-controller
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {{ required "it needs an image" .Values.image | quote }}
          command: [labcloud, controller]
          ports: [{containerPort: 10258}]
          env: [{name: LABCLOUD_TOKEN, valueFrom: {secretKeyRef: {name: labcloud, key: token}}}]
