package bundle

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Access says how to reach a registry. Without a login here, that of LoginFile counts, and then docker's.
type Access struct {
	PlainHTTP          bool
	Username, Password string
	LoginFile          string
}

// Resolve makes it a keychain.
func (a Access) Resolve(target authn.Resource) (authn.Authenticator, error) {
	if a.Username+a.Password != "" {
		return &authn.Basic{Username: a.Username, Password: a.Password}, nil
	}
	if file, err := os.Open(a.LoginFile); err == nil {
		defer func() { _ = file.Close() }()
		logins, err := dockerconfig.LoadFromReader(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.LoginFile, err)
		}
		if login, err := logins.GetAuthConfig(target.RegistryStr()); err == nil && login.Password != "" {
			return &authn.Basic{Username: login.Username, Password: login.Password}, nil
		}
	}
	return authn.DefaultKeychain.Resolve(target)
}

func (a Access) parse(reference string) (name.Reference, error) {
	if a.PlainHTTP {
		return name.ParseReference(reference, name.Insecure)
	}
	return name.ParseReference(reference)
}

// AddImage fetches an image for some architectures or, with none, a chart. It returns those that the image lacks.
func (w *Writer) AddImage(ctx context.Context, reference string, architectures []string, access Access) (lacking []string, err error) {
	defer func() {
		if err != nil {
			said, _, _ := strings.Cut(err.Error(), "\n") // the rest may be a proxy's whole page
			err = fmt.Errorf("cannot fetch %s: %s", reference, said)
		}
	}()
	ref, err := access.parse(reference)
	if err != nil {
		return nil, err
	}
	puller, err := remote.NewPuller(remote.WithAuthFromKeychain(access))
	if err != nil {
		return nil, err
	}
	top, err := puller.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	offered, err := architecturesOf(top, len(architectures) > 0)
	if err != nil {
		return nil, err
	}
	lacking = slices.DeleteFunc(slices.Clone(architectures), func(one string) bool { return slices.Contains(offered, one) })
	if len(lacking) > 0 && len(lacking) == len(architectures) {
		return nil, fmt.Errorf("it is for %s, and not for %s", strings.Join(offered, ", "), strings.Join(lacking, " or "))
	}
	image, content := Image{Repository: ref.Context().RepositoryStr(), MediaType: top.MediaType}, top.Manifest
	// An index that is named by its digest must stay whole.
	if tag, isTag := ref.(name.Tag); isTag {
		if image.Tag = tag.TagStr(); top.MediaType.IsIndex() && len(architectures) > 0 {
			if content, err = narrow(content, architectures); err != nil {
				return nil, err
			}
		}
	}
	p := pull{Writer: w, puller: puller, from: ref.Context(), announce: sync.OnceFunc(func() { w.note("fetching " + reference) })}
	if image.Digest, err = p.manifest(ctx, content); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if other, taken := w.images[image.String()]; taken && other != image {
		return nil, fmt.Errorf("another registry has another %s, and a mirror can hold only one", image)
	}
	w.images[image.String()] = image
	return lacking, nil
}

func linuxArchitecture(manifest v1.Descriptor) string {
	if platform := manifest.Platform; platform != nil && platform.OS == "linux" {
		return platform.Architecture
	}
	return ""
}

func architecturesOf(top *remote.Descriptor, isImage bool) (offered []string, err error) {
	if !isImage {
		return nil, nil
	}
	if top.MediaType.IsIndex() {
		var index references
		err = json.Unmarshal(top.Manifest, &index)
		for _, manifest := range index.Manifests {
			if one := linuxArchitecture(manifest); one != "" {
				offered = append(offered, one)
			}
		}
		return offered, err
	}
	image, err := top.Image()
	if err != nil {
		return nil, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	return []string{config.Architecture}, nil
}

// narrow drops the other platforms from an index: a registry refuses one whose manifests are missing.
func narrow(content []byte, architectures []string) ([]byte, error) {
	var index v1.IndexManifest
	if err := json.Unmarshal(content, &index); err != nil {
		return nil, err
	}
	index.Manifests = slices.DeleteFunc(index.Manifests,
		func(manifest v1.Descriptor) bool { return !slices.Contains(architectures, linuxArchitecture(manifest)) })
	return json.Marshal(index)
}

// pull is one image on its way into the bundle.
type pull struct {
	*Writer
	puller   *remote.Puller
	from     name.Repository
	announce func()
}

// manifest stores one, with all that it points to.
func (p pull) manifest(ctx context.Context, content []byte) (digest v1.Hash, err error) {
	var refs references
	if err := json.Unmarshal(content, &refs); err != nil {
		return digest, err
	}
	for _, child := range refs.Manifests {
		fetched, err := p.puller.Get(ctx, p.from.Digest(child.Digest.String()))
		if err == nil {
			_, err = p.manifest(ctx, fetched.Manifest)
		}
		if err != nil {
			return digest, err
		}
	}
	for _, blob := range refs.blobs() {
		err := p.store(ctx, blobPath(blob.Digest), blob.Digest.String(), func() (io.ReadCloser, error) {
			p.announce()
			layer, err := p.puller.Layer(ctx, p.from.Digest(blob.Digest.String()))
			if err != nil {
				return nil, err
			}
			return layer.Compressed()
		})
		if err != nil {
			return digest, err
		}
	}
	digest = v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sha256.Sum256(content))}
	return digest, p.store(ctx, blobPath(digest), digest.String(), reading(content))
}
