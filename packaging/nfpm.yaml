---
# dist.sh runs nfpm in a folder with the content of one archive.
name: kud
arch: ${GOARCH}
version: ${VERSION}
section: admin
maintainer: The kud authors
license: Apache-2.0
description: |-
  Take machines to a Kubernetes cluster that is proven to work
  kud runs unmodified kubespray, checks the cluster's health, installs Kata
  Containers and addons, and runs their tests.
umask: 18 # 022
contents:
  - {src: kud, dst: /usr/bin/kud}
  - {src: LICENSE, dst: /usr/share/doc/kud/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/kud/LICENSE, packager: rpm, type: license}
  - {src: man/*.1.gz, dst: /usr/share/man/man1/}
  - {src: completions/kud.bash, dst: /usr/share/bash-completion/completions/kud}
  - {src: completions/kud.fish, dst: /usr/share/fish/vendor_completions.d/kud.fish}
  - {src: completions/_kud, dst: /usr/share/zsh/vendor-completions/_kud, packager: deb}
  - {src: completions/_kud, dst: /usr/share/zsh/site-functions/_kud, packager: rpm}
# git and venv are only recommended: KUBESPRAY_DIR and KUD_ANSIBLE_DIR take their places.
overrides:
  deb:
    depends: [openssh-client, python3]
    recommends: [ca-certificates, git, python3-venv, rsync]
    suggests: [sshpass]
  rpm:
    depends: [bash, openssh-clients, python3]
    recommends: [ca-certificates, git-core, rsync]
    suggests: [sshpass]
