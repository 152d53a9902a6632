{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {site: a}}
