package toolchain

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// unpack takes plain files only, so that none can lead out of dir.
func unpack(from io.Reader, dir string) error {
	const largest = 256 << 20
	unzipped, err := gzip.NewReader(from)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(io.LimitReader(unzipped, largest)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, io.LimitReader(unzipped, largest)) // gzip's checksum comes last
			return err
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name) {
			return fmt.Errorf("%q is no plain file inside the archive's folder", header.Name)
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		target := filepath.Join(dir, header.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, content, fs.FileMode(header.Mode)&0o755)); err != nil {
			return err
		}
	}
}

// packed is what kubespray needs to run. The rest of a checkout, such as its inventory folder, may hold a cluster's secrets.
var packed = []string{
	"cluster.yml", "galaxy.yml", "recover-control-plane.yml", "remove?node.yml", "reset.yml", "scale.yml", "upgrade?cluster.yml",
	"ansible.cfg", "requirements.txt", "LICENSE", "library", "meta", "playbooks", "plugins", "roles",
}

// PackKubespray writes the archive that a mirror keeps. A link becomes the file that it points to.
func (t Toolchain) PackKubespray(to io.Writer) error {
	checkout, zipped := os.DirFS(t.Kubespray), gzip.NewWriter(to)
	archive := tar.NewWriter(zipped)
	add := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) == ".pyc" {
			return err
		}
		info, err := fs.Stat(checkout, name)
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(checkout, name)
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: int64(0o644 | info.Mode()&0o111)}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	}
	for _, pattern := range packed {
		names, _ := fs.Glob(checkout, pattern) // only a bad pattern fails
		for _, name := range names {
			if err := fs.WalkDir(checkout, name, add); err != nil {
				return fmt.Errorf("packing %s: %w", t.Kubespray, err)
			}
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}
