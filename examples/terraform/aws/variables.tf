variable "cluster_name" {
  description = "The cluster's name, and the prefix of its resources"
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,26}[a-z0-9]$", var.cluster_name))
    error_message = "Use 2 to 28 lower-case letters, digits and hyphens."
  }
}

variable "admin_cidrs" {
  description = "The networks that may reach the bastion, such as [\"203.0.113.7/32\"]"
  type        = list(string)
}

variable "region" {
  description = "A region with at least three zones"
  type        = string
  default     = "eu-west-1"
}

variable "control_plane_count" {
  description = "The number of control-plane hosts, which also run etcd"
  type        = number
  default     = 3

  validation {
    condition     = contains([1, 3, 5], var.control_plane_count)
    error_message = "etcd needs 1, 3 or 5 members."
  }
}

variable "worker_count" {
  description = "The number of workers"
  type        = number
  default     = 2
}

variable "control_plane_type" {
  description = "An x86 instance type"
  type        = string
  default     = "m6i.large"
}

variable "worker_type" {
  description = "An x86 instance type. Kata needs one with KVM, such as c5n.metal."
  type        = string
  default     = "m6i.large"
}

variable "etcd_volume_gib" {
  description = "The size of each etcd volume"
  type        = number
  default     = 20
}

variable "ssh_public_key_file" {
  description = "The key to log in with. Its private half must be in ssh-agent."
  type        = string
  default     = "~/.ssh/id_ed25519.pub"
}
