package bundle

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

var registryRoute = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|tags)/([^/]+)$`)

// Serve is a mirror of files and a registry in one, until ctx ends. It tells of each request for something that the bundle lacks.
func (b *Bundle) Serve(ctx context.Context, listener net.Listener, lacks func(path string)) error {
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			http.Error(w, "a bundle is read-only", http.StatusMethodNotAllowed)
		} else if !b.answer(w, r) {
			lacks(r.URL.Path)
			http.Error(w, "the bundle does not hold that", http.StatusNotFound)
		}
	})}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (b *Bundle) answer(w http.ResponseWriter, r *http.Request) (found bool) {
	route := registryRoute.FindStringSubmatch(r.URL.Path)
	if route == nil {
		return strings.TrimSuffix(r.URL.Path, "/") == "/v2" || b.send(w, r, filesFolder+strings.TrimPrefix(r.URL.Path, "/"))
	}
	repository, kind, reference := route[1], route[2], route[3]
	digest, _ := v1.NewHash(reference) // or else it is a tag
	var tags []string
	for _, image := range b.Images {
		if image.Repository == repository && image.Tag != "" {
			if tags = append(tags, image.Tag); image.Tag == reference {
				digest = image.Digest
			}
		}
	}
	mediaType := "application/octet-stream"
	switch kind {
	case "tags":
		w.Header().Set("Content-Type", "application/json")
		return len(tags) > 0 &&
			json.NewEncoder(w).Encode(map[string]any{"name": repository, "tags": slices.Sorted(slices.Values(tags))}) == nil
	case "manifests":
		mediaType = string(b.manifests[digest])
	}
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Docker-Content-Digest", digest.String())
	return mediaType != "" && b.send(w, r, blobPath(digest))
}

// send serves only what was verified, whatever else the folder holds.
func (b *Bundle) send(w http.ResponseWriter, r *http.Request, name string) bool {
	if _, listed := b.files[name]; !listed {
		return false
	}
	file, err := openPlain(b.root, name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	http.ServeContent(w, r, path.Base(name), time.Time{}, file)
	return true
}
