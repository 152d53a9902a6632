---
requires_ansible: ">=2.18.0,<2.19.0"
