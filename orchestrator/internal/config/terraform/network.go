package terraform

import (
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/config"
)

var proxyVariables = map[string]string{"http": "http_proxy", "https": "https_proxy", "noProxy": "additional_no_proxy"}

// offer sets a variable for all hosts, unless cluster.yaml has.
func (r *reader) offer(name string, v config.Variable) {
	file := &r.cfg.File
	if file.Variables == nil {
		file.Variables = map[string]config.Variable{}
	}
	if _, said := file.Variables[name]; !said {
		file.Variables[name] = v
	}
}

func (r *reader) readAPI(output value) {
	fields := output.fields("endpoint", "apiserver_alternative_names")
	var names []string
	for _, item := range fields.get("apiserver_alternative_names").items() {
		if name := item.text(); isAddress(strings.TrimPrefix(name, "*.")) {
			names = append(names, name)
		} else if name != "" {
			item.refuse("is no IP address or host name", "List each on its own, without a port.")
		}
	}
	if len(names) > 0 {
		r.offer("supplementary_addresses_in_ssl_keys", r.variable(fields.get("apiserver_alternative_names"), names))
	}

	endpoint := fields.get("endpoint")
	text := endpoint.text()
	if _, said := r.cfg.File.Variables["loadbalancer_apiserver"]; said || text == "" {
		return
	}
	address, digits, err := net.SplitHostPort(text)
	if err != nil {
		address, digits = strings.Trim(text, "[]"), "6443"
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 || !isAddress(address) {
		endpoint.refuse("is no HOST or HOST:PORT", "Write it without https:// and a path.")
		return
	}
	r.offer("loadbalancer_apiserver", r.variable(endpoint, map[string]any{"address": address, "port": port}))
	// Before v2.31, the default is a name that nothing resolves.
	r.offer("apiserver_loadbalancer_domain_name", r.variable(endpoint, address))
}

// proxyFields is empty for an output that only shares this common name.
func (o output) proxyFields() map[string]string {
	fields := map[string]string{}
	for name, field := range o.membersIfAny().byName {
		if proxyVariables[name] == "" {
			continue
		}
		// A list is how Terraform's users write the exceptions.
		items := []value{field}
		if name == "noProxy" && field.is("[") {
			items = field.items()
		}
		var texts []string
		for _, item := range items {
			texts = append(texts, item.text())
		}
		if text := strings.Join(texts, ","); text != "" {
			fields[name] = text
		}
	}
	return fields
}

// readProxy returns the fields, and whether they may hold a secret.
func (r *reader) readProxy(o output) (fields map[string]string, secret bool) {
	fields = o.proxyFields()
	for name, text := range fields {
		at := o.membersIfAny().get(name)
		if name == "noProxy" {
			exceptions := strings.Fields(strings.ReplaceAll(text, ",", " "))
			r.offer(proxyVariables[name], r.variable(at, strings.Join(exceptions, ",")))
			continue
		}
		parsed, err := url.Parse(text)
		if err != nil || parsed.Host == "" {
			at.refuse("is no URL", "Write http://HOST:PORT. Put a password through urlencode().")
			continue
		}
		variable := r.variable(at, text)
		if o.sensitive || parsed.User != nil {
			secret, variable.Shown = true, "***"
			if !o.sensitive {
				variable.Shown = parsed.Scheme + "://***@" + parsed.Host
			}
			password, _ := parsed.User.Password()
			r.cfg.File.Secrets = append(r.cfg.File.Secrets,
				slices.DeleteFunc([]string{text, password}, func(s string) bool { return s == "" })...)
		}
		r.offer(proxyVariables[name], variable)
	}
	return fields, secret
}
