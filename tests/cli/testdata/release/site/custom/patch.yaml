{apiVersion: v1, kind: ConfigMap, metadata: {name: ccm}, data: {a: c}}
