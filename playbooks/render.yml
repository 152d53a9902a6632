---
# As in lookups.yml, the strategy does all the work, so that no task connects or runs a lookup.
- name: Render kubespray's templates
  hosts: localhost
  gather_facts: false
  strategy: kud_render
  tasks: []
