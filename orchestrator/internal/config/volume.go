package config

// Volume is a disk for etcd, by its path or by its id in the cloud.
type Volume struct {
	// Host is empty for the disk of every etcd host that has no other.
	Host       string
	Device, ID string
	File       string
	Line       int
}
