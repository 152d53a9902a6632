package bundle

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kud/orchestrator/internal/config"
)

// PushImages copies the images and charts to a registry. It sends only the blobs that are not there.
func (b *Bundle) PushImages(ctx context.Context, mirror config.Mirror, access Access, note func(string)) error {
	access.PlainHTTP = mirror.PlainHTTP()
	pusher, err := remote.NewPusher(remote.WithAuthFromKeychain(access))
	if err != nil {
		return err
	}
	for _, image := range b.Images {
		target := mirror.Prefix() + "/" + image.String()
		ref, err := access.parse(target)
		if err == nil {
			err = b.pushManifest(ctx, pusher, ref, image.Digest)
		}
		if err != nil {
			return fmt.Errorf("cannot push %s: %w\nCheck the registry's address and login, and push again", target, err)
		}
		note("pushed " + target)
	}
	return nil
}

func (b *Bundle) pushManifest(ctx context.Context, pusher *remote.Pusher, ref name.Reference, digest v1.Hash) error {
	content, refs, err := b.readManifest(digest)
	if err != nil {
		return err
	}
	for _, child := range refs.Manifests {
		if err := b.pushManifest(ctx, pusher, ref.Context().Digest(child.Digest.String()), child.Digest); err != nil {
			return err
		}
	}
	for _, described := range refs.blobs() {
		layer, err := partial.CompressedToLayer(blob{b.root, described})
		if err == nil {
			err = pusher.Upload(ctx, ref.Context(), layer)
		}
		if err != nil {
			return err
		}
	}
	return pusher.Put(ctx, ref, rawManifest{content, b.manifests[digest]})
}

// blob and rawManifest are the bundle's files in the shapes that a pusher takes.
type blob struct {
	root      *os.Root
	described v1.Descriptor
}

func (b blob) Digest() (v1.Hash, error)            { return b.described.Digest, nil }
func (b blob) Size() (int64, error)                { return b.described.Size, nil }
func (b blob) MediaType() (types.MediaType, error) { return b.described.MediaType, nil }
func (b blob) Compressed() (io.ReadCloser, error) {
	return openPlain(b.root, blobPath(b.described.Digest))
}

type rawManifest struct {
	content   []byte
	mediaType types.MediaType
}

func (m rawManifest) RawManifest() ([]byte, error)        { return m.content, nil }
func (m rawManifest) MediaType() (types.MediaType, error) { return m.mediaType, nil }

// UploadFiles sends the files to a web server that takes PUT.
func (b *Bundle) UploadFiles(ctx context.Context, mirror config.Mirror, access Access, note func(string)) error {
	return b.eachFile(ctx, note, func(name string, size int64, content io.Reader) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, mirror.File((&url.URL{Path: name}).EscapedPath()), content)
		if err != nil {
			return err
		}
		request.ContentLength = size
		// Go would follow a redirect, as to a login page, with a GET, and report success.
		body, err := exchange(&http.Client{Transport: transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
			request, access.Username, access.Password)
		if err != nil {
			return err
		}
		return body.Close()
	})
}

// CopyFiles puts the files into a web server's folder. The server never sees half of one.
func (b *Bundle) CopyFiles(ctx context.Context, dir string, note func(string)) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return b.eachFile(ctx, note, func(name string, _ int64, content io.Reader) error {
		partial := partialFolder + rand.Text()
		defer func() { _ = root.Remove(partial) }()
		if err := cmp.Or(root.MkdirAll(path.Dir(name), 0o755), writeNew(root, partial, content)); err != nil {
			return err
		}
		return root.Rename(partial, name)
	})
}

func (b *Bundle) eachFile(ctx context.Context, note func(string), push func(name string, size int64, content io.Reader) error) error {
	for _, file := range b.Files {
		name, isFile := strings.CutPrefix(file.Path, filesFolder)
		if !isFile {
			continue
		}
		content, err := openPlain(b.root, file.Path)
		if err == nil {
			err = push(name, file.Size, content)
			_ = content.Close()
		}
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return fmt.Errorf("cannot push %s: %w\nCheck the target and the right to write to it, and push again", name, err)
		}
		note("pushed " + name)
	}
	return nil
}
