output "kubeone_api" {
  description = "The load balancer in front of the API servers. It is open to the internet."
  value       = { endpoint = hcloud_load_balancer.api.ipv4 }
}

# The cloud controller finds a node by its server's name.
output "kubeone_hosts" {
  description = "The control plane"
  value = {
    control_plane = {
      cluster_name    = var.cluster_name
      cloud_provider  = "hetzner"
      network_id      = hcloud_network.cluster.id
      hostnames       = local.control_plane
      public_address  = [for name in local.control_plane : hcloud_server.node[name].ipv4_address]
      private_address = [for name in local.control_plane : local.private_address[name]]
    }
  }
}

output "kubeone_static_workers" {
  description = "The workers, by group"
  value = {
    general = {
      hostnames       = local.workers
      public_address  = [for name in local.workers : hcloud_server.node[name].ipv4_address]
      private_address = [for name in local.workers : local.private_address[name]]
    }
  }
}
