package kubespray

// What staging relies on. All of Releases agree in it.
const (
	// DownloadTasks is the folder of the tasks that staging replaces, and VerifiedDownloadTasks is its fingerprint.
	DownloadTasks         = "roles/download/tasks"
	VerifiedDownloadTasks = "7c06d0c138b9831eb96fc66a610f0a6c788e99c7540e20c8c5ce5ce5fee9f053"

	PlayAfterRuntime    = "Install etcd"
	PlayThatNeedsImages = "Install the control plane"
)
