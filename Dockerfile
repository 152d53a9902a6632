# kud, one kubespray release and its Ansible. See docs/guides/job.md.
ARG GO_IMAGE=docker.io/library/golang:1.26-trixie
# Every supported kubespray runs on this Python.
ARG BASE_IMAGE=docker.io/library/python:3.12-slim-trixie

FROM ${GO_IMAGE} AS build
ARG VERSION
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X kud/orchestrator/internal/cli.stamp=${VERSION}" -o /kud ./cmd/kud

FROM ${BASE_IMAGE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git jq openssh-client rsync sshpass \
    && rm -rf /var/lib/apt/lists/*
# The user of `kud job`. ssh refuses to run for one that has no name.
RUN groupadd --gid 65532 kud && useradd --uid 65532 --gid kud --create-home --no-log-init kud
COPY --from=build /kud /usr/local/bin/kud

ARG KUBESPRAY_VERSION
ARG KUBESPRAY_REPO
ENV KUBESPRAY_VERSION=${KUBESPRAY_VERSION}
ENV KUD_CACHE_DIR=/opt/kud/toolchain
# Without Mitogen, --install_pkg only warns, and no pod could add it later.
RUN kud --install_pkg && ls "${KUD_CACHE_DIR}"/mitogen/*.done

# KUD's build arguments. They have no defaults here, since a variable beats cluster.yaml.
ARG CONTAINER_RUNTIME
ARG KUD_ENABLE_TESTS
ARG ENABLE_KATA_WEBHOOK
ARG KATA_WEBHOOK_RUNTIMECLASS
ARG KUD_DEBUG
ENV CONTAINER_RUNTIME=${CONTAINER_RUNTIME}
ENV KUD_ENABLE_TESTS=${KUD_ENABLE_TESTS}
ENV ENABLE_KATA_WEBHOOK=${ENABLE_KATA_WEBHOOK}
ENV KATA_WEBHOOK_RUNTIMECLASS=${KATA_WEBHOOK_RUNTIMECLASS}
ENV KUD_DEBUG=${KUD_DEBUG}

# KUD's Job calls ./installer here, and writes to /root: so the image's own user stays root.
WORKDIR /usr/src/multicloud-k8s/kud/hosting_providers/containerized
COPY packaging/installer.sh installer.sh
RUN chmod 755 installer.sh && ln -s installer.sh installer
ENTRYPOINT ["kud"]
CMD ["--help"]
