package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"kud/orchestrator/internal/config"
)

// Download is a file of kubespray's list, under the names of that list.
type Download struct {
	URL, Checksum      string
	Username, Password string
}

// transport leaves a file as it is: some servers call a .gz file an encoding.
var transport = &http.Transport{
	Proxy: http.ProxyFromEnvironment, DisableCompression: true, TLSHandshakeTimeout: time.Minute, ResponseHeaderTimeout: 5 * time.Minute,
}

// exchange returns the body of a good answer. Its error leaves out the URL, whose query may hold a token.
func exchange(client *http.Client, request *http.Request, username, password string) (io.ReadCloser, error) {
	if username+password != "" {
		request.SetBasicAuth(username, password)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if response.StatusCode/100 != 2 {
		_ = response.Body.Close()
		return nil, errors.New("the server answers " + response.Status)
	}
	return response.Body, nil
}

func pathOf(source string) (string, error) {
	path, err := url.PathUnescape(config.FilePath(source))
	return filesFolder + path, err
}

// Download fetches a file, unless the bundle has it.
func (w *Writer) Download(ctx context.Context, d Download) error {
	target, err := pathOf(d.URL)
	if err == nil {
		err = w.store(ctx, target, d.Checksum, func() (io.ReadCloser, error) {
			w.note("fetching " + config.FilePath(d.URL))
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.URL, nil)
			if err != nil {
				return nil, errors.Unwrap(err)
			}
			return exchange(&http.Client{Transport: transport}, request, d.Username, d.Password)
		})
	}
	if err != nil {
		return fmt.Errorf("cannot fetch %s: %w", config.FilePath(d.URL), err)
	}
	return nil
}

// Keep stores what was fetched from a URL.
func (w *Writer) Keep(ctx context.Context, source string, content []byte) error {
	target, err := pathOf(source)
	if err != nil {
		return err
	}
	return w.store(ctx, target, "", reading(content))
}

// Put stores a file by its path on a mirror.
func (w *Writer) Put(ctx context.Context, path string, content []byte) error {
	return w.store(ctx, filesFolder+path, "", reading(content))
}
