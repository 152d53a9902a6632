package config

// Settings returns the value of each setting that a flag or the environment can give too, by its key in cluster.yaml.
func (c *Config) Settings() map[string]any {
	return map[string]any{
		"name": c.Name, "inventory": c.Inventory, "terraform": c.Terraform.Source,
		"kubeconfig": c.Kubeconfig, "allInOne.enabled": c.AllInOne, "allInOne.address": c.NodeAddress,

		"ssh.user": c.Access.User, "ssh.key": c.Access.PrivateKey, "ssh.becomePasswordFile": c.Access.BecomePasswordFile,
		"vault.passwordFile": c.Access.VaultPasswordFile, "vault.ids": c.Access.VaultIDs,

		"kubespray.version": c.Toolchain.KubesprayVersion, "kubespray.dir": c.Toolchain.KubesprayDir, "kubespray.repo": c.Toolchain.KubesprayRepo,
		"kubespray.plain": c.Plain, "kubespray.skipLevers": c.SkipLevers,
		"toolchain.cacheDir": c.Toolchain.CacheDir, "toolchain.ansibleDir": c.Toolchain.AnsibleDir, "toolchain.python": c.Toolchain.Python,
		"mirror.files": c.Mirror.Files, "mirror.registry": c.Mirror.Registry,

		"runtime": c.Runtime, "kata.enabled": c.Kata.Enabled != nil && *c.Kata.Enabled,
		"kata.chart": c.Kata.Chart, "kata.version": c.Kata.Version, "kata.plainHTTP": c.Kata.PlainHTTP,
		"kata.shims": c.Kata.Shims, "kata.valuesFile": c.Kata.ValuesFile, "kata.timeout": c.Kata.Timeout.String(),
		"kata.webhook.enabled": c.Webhook.Permanent, "kata.webhook.runtimeClass": c.Webhook.RuntimeClass,

		"manifests": c.Manifests, "addons": c.Addons, "addonsDir": c.AddonsDir, "addonTimeout": c.AddonTimeout.String(), "ovnCentralInterface": c.OVNInterface,

		"tests.enabled": c.Tests.Enabled, "tests.skip": c.Tests.Skip, "tests.timeout": c.Tests.Timeout.String(),
		"tests.image": c.Tests.Image, "tests.csarDir": c.CSARDir,
		"health.timeout": c.HealthTimeout.String(), "skipChecks": c.SkipChecks, "debug": c.Debug,
	}
}
