{apiVersion: v1, kind: ConfigMap, metadata: {name: ccm, namespace: kube-system}, data: {a: b}}
