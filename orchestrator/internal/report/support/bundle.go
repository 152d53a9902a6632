// Package support writes a support bundle: an archive of text, all of it masked.
package support

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"kud/orchestrator/internal/redact"
)

// longestLog is how much of a log's end goes in.
const longestLog = 8 << 20

// manifest is the bundle's last file, bundle.json.
type manifest struct {
	Format int       `json:"format"`
	Time   time.Time `json:"time"`
	Kud    string    `json:"kud"`
	// Missing says, by file, why it is not there or not whole.
	Missing map[string]string `json:"missing"`
}

// Bundle is an archive that is being written. Close returns its first error.
type Bundle struct {
	secrets  *redact.Secrets
	zip      *gzip.Writer
	archive  *tar.Writer
	manifest manifest
	err      error
}

// New starts a bundle.
func New(out io.Writer, secrets *redact.Secrets, version string) *Bundle {
	zip := gzip.NewWriter(out)
	return &Bundle{
		secrets: secrets, zip: zip, archive: tar.NewWriter(zip),
		manifest: manifest{Format: 1, Time: time.Now().UTC(), Kud: version, Missing: map[string]string{}},
	}
}

// Add adds what write writes. If that fails, the manifest says so.
func (b *Bundle) Add(name string, write func(io.Writer) error) {
	var content bytes.Buffer
	masked := b.secrets.Writer(&content)
	if err := errors.Join(write(masked), masked.Close()); err != nil {
		b.Lacks(name, err)
	}
	if content.Len() == 0 || b.err != nil {
		return
	}
	b.err = b.archive.WriteHeader(&tar.Header{Name: "kud-support/" + name, Mode: 0o600, Size: int64(content.Len()), ModTime: b.manifest.Time})
	if b.err == nil {
		_, b.err = content.WriteTo(b.archive)
	}
}

// Lacks notes why something is not in the bundle.
func (b *Bundle) Lacks(name string, err error) { b.manifest.Missing[name] = err.Error() }

// AddJSON adds a value.
func (b *Bundle) AddJSON(name string, value any) {
	b.Add(name, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false) // an escaped secret would not be recognised
		return encoder.Encode(value)
	})
}

// AddLog adds the end of a file.
func (b *Bundle) AddLog(name, path string) {
	b.Add(name, func(out io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		lines := bufio.NewReader(file)
		// It fails on a shorter file, which then goes in whole.
		if _, err := file.Seek(-longestLog-1, io.SeekEnd); err == nil {
			_, _ = lines.ReadString('\n') // half a secret would not be recognised
			b.Lacks(name, fmt.Errorf("only its last %d MiB are here", longestLog>>20))
		}
		_, err = io.Copy(out, lines)
		return err
	})
}

// Close writes the manifest, and ends the archive.
func (b *Bundle) Close() error {
	b.AddJSON("bundle.json", b.manifest)
	return errors.Join(b.err, b.archive.Close(), b.zip.Close())
}
