locals {
  login = {
    ssh_user = "ubuntu"
    bastion  = aws_instance.bastion.public_ip
  }
}

output "kubeone_api" {
  description = "The load balancer in front of the API servers"
  value       = { endpoint = aws_lb.api.dns_name }
}

# The cloud controller finds a node by its private DNS name.
output "kubeone_hosts" {
  description = "The control plane"
  value = {
    control_plane = merge(local.login, {
      cluster_name    = var.cluster_name
      cloud_provider  = "aws"
      hostnames       = aws_instance.control_plane[*].private_dns
      private_address = aws_instance.control_plane[*].private_ip
    })
  }
}

output "kubeone_static_workers" {
  description = "The workers, by group"
  value = {
    general = merge(local.login, {
      hostnames       = aws_instance.worker[*].private_dns
      private_address = aws_instance.worker[*].private_ip
    })
  }
}

output "kud_etcd_volumes" {
  description = "The id of etcd's volume on each control-plane host"
  value       = zipmap(aws_instance.control_plane[*].private_dns, aws_volume_attachment.etcd[*].volume_id)
}
