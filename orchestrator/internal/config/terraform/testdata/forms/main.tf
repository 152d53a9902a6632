resource "terraform_data" "control_plane" {
  input = "192.0.2.11"
}

output "kubeone_hosts" {
  value = {
    control_plane = {
      cluster_name   = "wren"
      hostnames      = ["cp-1"]
      public_address = [terraform_data.control_plane.output]
      ssh_hosts_keys = null
    }
  }
}

output "kubeone_static_workers" {
  sensitive = true
  value     = { general = { hostnames = ["worker-1"], private_address = ["192.0.2.21"] } }
}

output "kud_etcd_volumes" {
  value = { cp-1 = "vol-0a" }
}

output "kubeone_api" {
  value = null
}
