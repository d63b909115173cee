ARG BUILDER_IMAGE=golang:1.26
# Go cross-compiles, so no platform needs an emulator. make sets this, since not every builder sets BUILDPLATFORM.
ARG BUILDER_PLATFORM=${BUILDPLATFORM}
# The programs are static, and trust only the cluster's CA, which every pod is given.
ARG BASE_IMAGE=scratch

FROM --platform=${BUILDER_PLATFORM} ${BUILDER_IMAGE} AS builder
ARG TARGETOS=linux
ARG TARGETARCH
ARG VERSION=devel
WORKDIR /workspace
COPY go.mod go.sum ./
RUN go mod download
COPY api/ api/
COPY cmd/ cmd/
COPY internal/ internal/
ENV CGO_ENABLED=0 GOOS=${TARGETOS} GOARCH=${TARGETARCH}
RUN go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o out/manager ./cmd && \
    go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o out/agent ./cmd/agent && \
    go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o out/router ./cmd/router

FROM ${BASE_IMAGE}
COPY --from=builder /workspace/out/ /
USER 65532:65532
ENTRYPOINT ["/manager"]
