---
apiVersion: v2
name: doorman
description: A stand-in for a chart with an admission webhook
version: 1.0.0
