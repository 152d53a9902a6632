{apiVersion: example.com/v1, kind: Store, metadata: {name: main}, spec: {size: 1}}
