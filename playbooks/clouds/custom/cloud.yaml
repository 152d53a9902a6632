---
# cluster.yaml gives the controller, the driver and their Secrets.
nodes: Most controllers find a machine by the node's name, which is the host's name in the inventory.
