terraform {
  required_version = ">= 1.6"

  # It takes its token from HCLOUD_TOKEN.
  required_providers {
    hcloud = {
      source  = "hetznercloud/hcloud"
      version = "~> 1.50"
    }
  }
}

locals {
  subnet        = "192.168.20.0/24"
  control_plane = [for i in range(var.control_plane_count) : "${var.cluster_name}-cp-${i + 1}"]
  workers       = [for i in range(var.worker_count) : "${var.cluster_name}-worker-${i + 1}"]
  private_address = merge(
    { for i, name in local.control_plane : name => cidrhost(local.subnet, 11 + i) },
    { for i, name in local.workers : name => cidrhost(local.subnet, 21 + i) },
  )
}

resource "hcloud_ssh_key" "admin" {
  name       = var.cluster_name
  public_key = file(pathexpand(var.ssh_public_key_file))
}

resource "hcloud_network" "cluster" {
  name     = var.cluster_name
  ip_range = "192.168.0.0/16"
}

resource "hcloud_network_subnet" "nodes" {
  network_id   = hcloud_network.cluster.id
  type         = "cloud"
  network_zone = var.network_zone
  ip_range     = local.subnet
}

# It guards the public addresses only. The nodes talk over the private network.
resource "hcloud_firewall" "nodes" {
  name = var.cluster_name

  rule {
    direction  = "in"
    protocol   = "tcp"
    port       = "22"
    source_ips = var.admin_cidrs
  }
}

resource "hcloud_placement_group" "control_plane" {
  name = var.cluster_name
  type = "spread"
}

resource "hcloud_server" "node" {
  for_each           = local.private_address
  name               = each.key
  server_type        = var.server_type
  image              = "ubuntu-24.04"
  location           = var.location
  ssh_keys           = [hcloud_ssh_key.admin.id]
  firewall_ids       = [hcloud_firewall.nodes.id]
  placement_group_id = contains(local.control_plane, each.key) ? hcloud_placement_group.control_plane.id : null

  network {
    network_id = hcloud_network_subnet.nodes.network_id
    ip         = each.value
    alias_ips  = []
  }

  # Another image or key is no reason to replace a node.
  lifecycle {
    ignore_changes = [image, ssh_keys]
  }
}

resource "hcloud_load_balancer" "api" {
  name               = "${var.cluster_name}-api"
  load_balancer_type = "lb11"
  location           = var.location
}

resource "hcloud_load_balancer_network" "api" {
  load_balancer_id = hcloud_load_balancer.api.id
  subnet_id        = hcloud_network_subnet.nodes.id
  ip               = cidrhost(local.subnet, 5)
}

resource "hcloud_load_balancer_service" "api" {
  load_balancer_id = hcloud_load_balancer.api.id
  protocol         = "tcp"
  listen_port      = 6443
  destination_port = 6443
}

resource "hcloud_load_balancer_target" "api" {
  for_each         = toset(local.control_plane)
  load_balancer_id = hcloud_load_balancer.api.id
  type             = "server"
  server_id        = hcloud_server.node[each.key].id
  use_private_ip   = true
  depends_on       = [hcloud_load_balancer_network.api]
}
