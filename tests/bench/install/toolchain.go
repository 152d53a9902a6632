package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// findToolchain has kud install kubespray's own requirements and Mitogen, which all sides then use.
func (b *bench) findToolchain(ctx context.Context, release string) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	for _, path := range []*string{&b.kud, &b.standin} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	b.cache = cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud"))
	if b.kubespray = os.Getenv("KUBESPRAY_DIR"); b.kubespray != "" {
		if _, err := os.Stat(filepath.Join(b.kubespray, "roles", "download")); err != nil {
			return fmt.Errorf("%s is not the real kubespray, and a stand-in's time says nothing: set KUBESPRAY_DIR to a release, or unset it", b.kubespray)
		}
	}
	install := exec.CommandContext(ctx, b.kud, "setup")
	install.Env = append(os.Environ(), "KUBESPRAY_VERSION="+release, "KUD_CACHE_DIR="+b.cache, "KUD_ANSIBLE_DIR=")
	install.Stdout, install.Stderr = os.Stderr, os.Stderr
	if err := install.Run(); err != nil {
		return fmt.Errorf("kud setup: %w", err)
	}
	if b.kubespray == "" {
		version, err := exec.CommandContext(ctx, b.kud, "--version").Output()
		if err != nil {
			return err
		}
		_, releases, _ := strings.Cut(string(version), "kubespray ")
		release = cmp.Or(release, regexp.MustCompile(`[\d.]+`).FindString(releases))
		b.kubespray = filepath.Join(b.cache, "kubespray", "v"+strings.TrimPrefix(release, "v"))
	}
	found, _ := filepath.Glob(filepath.Join(b.cache, "mitogen", "*", "ansible_mitogen"))
	if len(found) != 1 {
		return fmt.Errorf("%s has %d versions of Mitogen, and not one: delete the folder, and run again", filepath.Join(b.cache, "mitogen"), len(found))
	}
	b.mitogen = found[0]
	requirements, err := os.ReadFile(filepath.Join(b.kubespray, "requirements.txt"))
	b.ansible = filepath.Join(b.cache, "ansible", fmt.Sprintf("%.6x", sha256.Sum256(requirements)), "bin")
	return err
}
