---
apiVersion: v2
name: gadget
description: A stand-in for an operator's chart, with a CRD, a workload and an optional hook
version: 1.0.0
