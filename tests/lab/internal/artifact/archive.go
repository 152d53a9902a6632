package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// writeTar writes executable files in a fixed order and without times, so that equal files give an equal digest.
func writeTar(to io.Writer, files map[string][]byte) error {
	archive := tar.NewWriter(to)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))}); err != nil {
			return err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

func gzipTar(files map[string][]byte) ([]byte, error) {
	var archive bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	err = errors.Join(writeTar(zipper, files), zipper.Close())
	return archive.Bytes(), err
}

func writeArchive(out string, files map[string][]byte) error {
	archive, err := gzipTar(files)
	if err != nil {
		return err
	}
	return os.WriteFile(out, archive, 0o644)
}

// repack archives the files that match the patterns, each under prefix and its base name.
func repack(out, prefix string, patterns ...string) error {
	files := map[string][]byte{}
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		if err != nil || len(matches) == 0 {
			return fmt.Errorf("nothing matches %s: the package's layout has changed", pattern)
		}
		for _, path := range matches {
			if files[prefix+filepath.Base(path)], err = os.ReadFile(path); err != nil {
				return err
			}
		}
	}
	return writeArchive(out, files)
}
