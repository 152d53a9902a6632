---
image: ""
greeting: hello
# The pod's command before it turns ready.
start: "true"
# A hook that holds the release pending while it runs.
hook: ""
