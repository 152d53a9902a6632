---
apiVersion: v2
name: labcloud-controller
description: A stand-in for a cloud's controller
version: 1.0.0
