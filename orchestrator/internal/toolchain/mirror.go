package toolchain

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubespray"
)

// WheelIndex is the page in a folder of wheels that links them all.
const WheelIndex = "index.html"

// KubesprayPath is where a mirror of files keeps a release.
func KubesprayPath(release kubespray.Release) string {
	return "kud/kubespray-" + release.Tag + ".tar.gz"
}

// wheelsPath is where a mirror of files keeps the wheels of some requirements.
func wheelsPath(requirements []byte) string {
	return fmt.Sprintf("kud/wheels-%.6x", sha256.Sum256(requirements))
}

// pipSource returns the arguments that keep pip on the mirror, unless the site has an index of its own.
func pipSource(mirror config.Mirror, requirements []byte) []string {
	parsed, err := url.Parse(mirror.Files)
	if mirror.Files == "" || err != nil || os.Getenv("PIP_INDEX_URL") != "" {
		return nil
	}
	args := []string{"--no-index", "--find-links", mirror.File(wheelsPath(requirements) + "/" + WheelIndex)}
	if parsed.Scheme == "http" {
		args = append(args, "--trusted-host", parsed.Host)
	}
	return args
}

// fromMirror reports whether the release is to come from the mirror. A clone is better: git has proven it.
func fromMirror(cfg config.Toolchain, release kubespray.Release) bool {
	return cfg.Mirror.Files != "" && cfg.KubesprayRepo == "" && !exists(filepath.Join(cfg.CacheDir, "kubespray", release.Tag+".done"))
}

func fetchFromMirror(ctx context.Context, mirror config.Mirror, release kubespray.Release, dir string, note func(string)) error {
	source := mirror.File(KubesprayPath(release))
	note(fmt.Sprintf("fetching kubespray %s from %s", release.Tag, source))
	if err := download(ctx, source, dir); err != nil {
		return fmt.Errorf("cannot fetch %s: %w\nServe or push a bundle of kubespray %s there, or set KUBESPRAY_VERSION to the bundle's, or KUBESPRAY_DIR to a checkout",
			source, err, release.Tag)
	}
	return nil
}

func download(ctx context.Context, source, dir string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept-Encoding", "identity") // some servers call a .gz file an encoding, which Go would undo
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New("the server answers " + response.Status)
	}
	return unpack(response.Body, dir)
}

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

// packed is what kubespray needs to run. A checkout's inventory folder may hold a cluster's secrets.
var packed = []string{"*.yml", "ansible.cfg", "requirements.txt", "LICENSE", "library", "meta", "playbooks", "plugins", "roles"}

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
