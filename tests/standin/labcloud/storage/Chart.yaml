---
apiVersion: v2
name: labcloud-storage
description: A stand-in for a cloud's storage
version: 1.0.0
