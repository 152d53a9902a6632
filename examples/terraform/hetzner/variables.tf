variable "cluster_name" {
  description = "The cluster's name, and the prefix of its resources"
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,38}[a-z0-9]$", var.cluster_name))
    error_message = "Use 2 to 40 lower-case letters, digits and hyphens."
  }
}

variable "admin_cidrs" {
  description = "The networks that may reach SSH, such as [\"203.0.113.7/32\"]"
  type        = list(string)
}

variable "location" {
  description = "A location in network_zone"
  type        = string
  default     = "nbg1"
}

variable "network_zone" {
  description = "The private network's zone"
  type        = string
  default     = "eu-central"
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

variable "server_type" {
  description = "A type with at least 2 CPUs and 4 GB"
  type        = string
  default     = "cx23"
}

variable "ssh_public_key_file" {
  description = "The key to log in with. Its private half must be in ssh-agent."
  type        = string
  default     = "~/.ssh/id_ed25519.pub"
}
