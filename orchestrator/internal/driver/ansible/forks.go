package ansible

import "github.com/pbnjay/memory"

// Forks returns how many hosts Ansible should work on at once.
func Forks(hosts, cores int, memoryBytes uint64) int {
	const (
		// A worker mostly waits for its host, so a core feeds several.
		perCore = 8
		// A worker and its ssh, with room for the copy of the main process that it grows into.
		bytesEach = 128 << 20
		// Ansible's own default, which a small controller is known to bear.
		least = 5
	)
	return max(least, min(hosts, perCore*cores, int(memoryBytes/2/bytesEach)))
}

// Memory returns this machine's memory in bytes.
func Memory() uint64 { return memory.TotalMemory() }
