---
dependencies:
  - role: kubespray_defaults
