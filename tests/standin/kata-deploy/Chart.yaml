---
apiVersion: v2
name: kata-deploy
description: A stand-in for the kata-deploy chart, for kud's lab. Its RuntimeClasses run pods with runc, in no VM.
type: application
version: 4.3.1-standin
