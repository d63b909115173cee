VERSION ?= 0.3.0
# The release before VERSION, which its bundle replaces.
PREVIOUS_VERSION ?= $(if $(filter 0.3.0 0.3.0-%,$(VERSION)),0.2.0)
IMAGE_TAG_BASE ?= example.com/memcached-operator
IMG ?= $(IMAGE_TAG_BASE):v$(VERSION)
# docker, podman or buildah.
CONTAINER_TOOL ?= docker
# The directory under config/ that deploy and build-installer use: default or namespaced.
OVERLAY ?= default
KUBECTL ?= kubectl
# Where the files to publish go.
DIST ?= dist

SHELL := /usr/bin/env bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build
MAKEFLAGS += --no-print-directory
# One value throughout, so that every build shares Go's cache. Only the race detector needs cgo.
export CGO_ENABLED := 0

TOOLS := $(CURDIR)/bin/tools
CONTROLLER_GEN := $(TOOLS)/controller-gen
CRD_REF_DOCS := $(TOOLS)/crd-ref-docs
GOLANGCI_LINT := $(TOOLS)/golangci-lint
KUSTOMIZE := $(TOOLS)/kustomize
OPERATOR_SDK := $(TOOLS)/operator-sdk

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^##@/ { print "\n" substr($$0, 5) } /^[a-z0-9-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

##@ Try it

.PHONY: demo demo-down plot
demo: ## Start a throwaway cluster, and run the operator and a cache on it.
	@hack/demo.sh
demo-down: ## Stop that cluster, and delete its data.
	@hack/cluster.sh down
plot: demo ## Draw docs/hit-ratio.svg from a run of the demo.
	go run ./hack/hitratio plot <dist/hit-ratio.json >docs/hit-ratio.svg

##@ Develop

CRD := config/crd/bases/cache.example.com_memcacheds.yaml
# A chart can read only what is inside it.
CHART_COPIES := config/chart/generated

.PHONY: manifests generate api-docs verify fmt vet lint lint-fix vulncheck
manifests: $(CONTROLLER_GEN) ## Generate the CRD and the manager's role, and the chart's copies.
	$(CONTROLLER_GEN) crd:generateEmbeddedObjectMeta=true rbac:roleName=manager-role paths='{./api/...,./internal/controller/...}' output:crd:dir=config/crd/bases
	go run ./hack/finishcrd $(CRD)
	rm -rf $(CHART_COPIES) && mkdir -p $(CHART_COPIES)/rbac
	cp -R config/crd/bases $(CHART_COPIES)/crd
	cp config/rbac/*role.yaml config/rbac/*roles.yaml $(CHART_COPIES)/rbac
generate: $(CONTROLLER_GEN) ## Generate the API's DeepCopy methods.
	$(CONTROLLER_GEN) object paths=./api/...
api-docs: $(CRD_REF_DOCS) ## Generate docs/api.md.
	$(CRD_REF_DOCS) --source-path api --config hack/api-docs/config.yaml --templates-dir hack/api-docs --renderer markdown --output-path docs/api.md --log-level error
verify: ## Fail if a generated file is stale.
	hack/verify-generated.sh manifests generate api-docs bundle
fmt: $(GOLANGCI_LINT) ## Format the code.
	$(GOLANGCI_LINT) fmt
vet: ## Run go vet.
	go vet -tags e2e,bench,clients ./...
	GOOS=linux go -C hack/tools/enforcer vet .
lint: $(GOLANGCI_LINT) ## Run shellcheck, actionlint, and golangci-lint on all code, tests too.
	hack/shellcheck.sh
	$(GOLANGCI_LINT) run
	cd hack/tools/enforcer && GOOS=linux $(GOLANGCI_LINT) run
lint-fix: $(GOLANGCI_LINT) ## Run golangci-lint, and apply the fixes that it offers.
	$(GOLANGCI_LINT) run --fix
vulncheck: $(TOOLS)/govulncheck ## Check the shipped programs against Go's vulnerability database.
	$(TOOLS)/govulncheck ./cmd/...

##@ Test

.PHONY: test test-chart test-clients test-e2e test-olm test-scaffold soak fuzz bench bench-handover bench-router bench-move bench-sizing
test: $(KUSTOMIZE) ## Run the unit and envtest suites. PACKAGES and FOCUS narrow them.
	@hack/test.sh
test-chart: $(KUSTOMIZE) ## Compare the chart with the kustomize manifests and the bundle.
	@hack/test-chart.sh
test-clients: ## Run the code in docs/clients.md with the real clients. FOCUS narrows it.
	@hack/clients.sh
test-e2e: $(KUSTOMIZE) ## Run the end-to-end suite on a cluster with three workers. FOCUS narrows it.
	@hack/test-e2e.sh
test-olm: $(OPERATOR_SDK) ## Run the OLM suite on the current kube context, which must have OLM.
	@VERSION='$(VERSION)' PREVIOUS_VERSION='$(PREVIOUS_VERSION)' IMG='$(IMG)' IMAGE_TAG_BASE='$(IMAGE_TAG_BASE)' OPM_IMG='$(OPM_IMG)' hack/test-olm.sh
test-scaffold: ## Check that operator-sdk create api works in this project.
	@hack/test-scaffold.sh
soak: ## Run both suites with every seed and every fault, and check the sizing curve.
	SOAK=1 TIMEOUT=3h $(MAKE) test test-e2e bench-sizing
fuzz: ## Fuzz the agent's decoders and the router's parsers, for FUZZTIME each.
	for target in FuzzReadMessage FuzzReadItems; do go test ./internal/agent/handover -run '^$$' -fuzz $$target -fuzztime $(or $(FUZZTIME),1m); done
	for target in FuzzDecoder FuzzOpening; do go test ./internal/peer -run '^$$' -fuzz $$target -fuzztime $(or $(FUZZTIME),1m); done
	go test ./internal/table -run '^$$' -fuzz FuzzDecode -fuzztime $(or $(FUZZTIME),1m)
	for target in FuzzText FuzzMeta FuzzBinary FuzzReply FuzzBinaryReply; do go test ./internal/memcached/wire -run '^$$' -fuzz $$target -fuzztime $(or $(FUZZTIME),1m); done
bench: build ## Measure the operator with a fleet of caches. docs/performance.md says how to measure another.
	@hack/bench.sh fleet
bench-handover: ## Measure a handover's pause, beside its floor.
	@hack/bench.sh handover
bench-router: ## Measure the router, beside twemproxy and memcached's own proxy.
	@hack/bench.sh router
bench-move: ## Measure a move, beside a plain dump, get and set pipeline. It needs 22 GiB, or TIMES=1.
	@hack/bench.sh 'A move'
bench-sizing: ## Check the sizing curve against real memcached, and draw docs/sizing.svg.
	@hack/bench.sh 'The sizing curve'

##@ Build

BIN ?= bin
BUILDER_PLATFORM ?= linux/$(subst x86_64,amd64,$(subst aarch64,arm64,$(shell uname -m)))
BUILD_ARGS = $(foreach arg,VERSION BUILDER_PLATFORM BUILDER_IMAGE BASE_IMAGE,$(if $($(arg)),--build-arg $(arg)=$($(arg))))
PLATFORMS ?= linux/amd64,linux/arm64
BUILDX = CONTAINER_TOOL='$(CONTAINER_TOOL)' PLATFORMS='$(PLATFORMS)' hack/buildx.sh

.PHONY: build plugin run docker-build docker-push docker-buildx build-installer chart alerts
build: ## Build the static programs into bin/.
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $(BIN)/manager ./cmd
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $(BIN)/agent ./cmd/agent
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $(BIN)/router ./cmd/router
plugin: ## Build the kubectl plugin, bin/kubectl-memcached.
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $(BIN)/ ./cmd/kubectl-memcached
run: ## Run the manager here, against the current kube context. ARGS are its flags.
	RELATED_IMAGE_AGENT=$${RELATED_IMAGE_AGENT:-$(IMG)} go run ./cmd $(ARGS)
docker-build: ## Build the image IMG. BUILDER_IMAGE and BASE_IMAGE replace its base images.
	$(CONTAINER_TOOL) build $(BUILD_ARGS) -t $(IMG) .
docker-push: ## Push the image IMG.
	$(CONTAINER_TOOL) push $(IMG)
docker-buildx: ## Build IMG for each of PLATFORMS, and push it.
	$(BUILDX) $(IMG) $(BUILD_ARGS) .
build-installer: $(KUSTOMIZE) ## Write dist/install.yaml, which installs IMG.
	mkdir -p $(DIST)
	hack/render.sh $(OVERLAY) '$(IMG)' >$(DIST)/install.yaml
chart: ## Write dist/memcached-operator-VERSION.tgz, the Helm chart that installs IMG.
	REPOSITORY_URL='$(REPOSITORY_URL)' hack/chart.sh $(DIST) '$(VERSION)' '$(IMG)'
alerts: ## Write dist/alerts.yaml, the alerts as a plain Prometheus rules file.
	mkdir -p $(DIST)
	go run ./hack/alerts | sed 's|$(DEFAULT_REPOSITORY_URL)|$(REPOSITORY_URL)|' >$(DIST)/alerts.yaml

##@ Release

DEFAULT_REPOSITORY_URL := https://github.com/example/memcached-operator
# Where the krew manifest, the chart and the alerts point.
REPOSITORY_URL ?= $(DEFAULT_REPOSITORY_URL)
PLUGIN_PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64

.PHONY: release plugin-archives
release: ## Push the images of VERSION under IMAGE_TAG_BASE, and write its files to dist/release.
	@VERSION='$(VERSION)' IMG='$(IMG)' IMAGE_TAG_BASE='$(IMAGE_TAG_BASE)' DIST='$(DIST)' hack/release.sh
plugin-archives: ## Write the plugin for each of PLUGIN_PLATFORMS to dist/, with a krew manifest.
	hack/plugin-archives.sh $(DIST) '$(VERSION)' '$(REPOSITORY_URL)' $(subst $(comma), ,$(PLUGIN_PLATFORMS))

##@ Ship through OLM

BUNDLE_IMG ?= $(IMAGE_TAG_BASE)-bundle:v$(VERSION)
# Every release that the catalog offers, with commas or spaces between them.
BUNDLE_IMGS ?= $(BUNDLE_IMG)
CATALOG_IMG ?= $(IMAGE_TAG_BASE)-catalog:v$(VERSION)
OPM_IMG ?= quay.io/operator-framework/opm:v1.59.0
USE_IMAGE_DIGESTS ?= false
# Where bundle/ and bundle.Dockerfile go.
BUNDLE_ROOT ?= .
comma := ,

.PHONY: bundle bundle-validate bundle-build bundle-push catalog catalog-build catalog-push catalog-buildx scorecard
bundle: manifests ## Generate the bundle. USE_IMAGE_DIGESTS=true pins its images, which must be pushed.
	VERSION='$(VERSION)' PREVIOUS_VERSION='$(PREVIOUS_VERSION)' IMG='$(IMG)' BUNDLE_ROOT='$(BUNDLE_ROOT)' \
	  USE_IMAGE_DIGESTS='$(USE_IMAGE_DIGESTS)' hack/bundle.sh
bundle-validate: ## Validate the bundle. A warning fails too.
	hack/validate-bundle.sh $(BUNDLE_ROOT)/bundle
bundle-build: ## Build the image BUNDLE_IMG.
	$(CONTAINER_TOOL) build -f $(BUNDLE_ROOT)/bundle.Dockerfile -t $(BUNDLE_IMG) $(BUNDLE_ROOT)
bundle-push: ## Push the image BUNDLE_IMG.
	$(CONTAINER_TOOL) push $(BUNDLE_IMG)
catalog: ## Write dist/catalog, a file-based catalog of BUNDLE_IMGS, which must be pushed.
	hack/catalog.sh $(DIST) $(OPM_IMG) $(subst $(comma), ,$(BUNDLE_IMGS))
catalog-build: catalog ## Build the image CATALOG_IMG, which serves that catalog.
	$(CONTAINER_TOOL) build -f $(DIST)/catalog.Dockerfile -t $(CATALOG_IMG) $(DIST)
catalog-push: ## Push the image CATALOG_IMG.
	$(CONTAINER_TOOL) push $(CATALOG_IMG)
catalog-buildx: catalog ## Build CATALOG_IMG for each of PLATFORMS, and push it.
	$(BUILDX) $(CATALOG_IMG) -f $(DIST)/catalog.Dockerfile $(DIST)
scorecard: ## Run the SDK's scorecard on the demo's cluster.
	@hack/scorecard.sh

##@ Deploy to the current kube context

.PHONY: install uninstall deploy undeploy
install: ## Install the CRD.
	$(KUBECTL) apply --server-side --force-conflicts -f $(CRD)
uninstall: ## Delete the CRD, and with it every cache.
	$(KUBECTL) delete --ignore-not-found -f $(CRD)
deploy: $(KUSTOMIZE) ## Install the CRD and the operator, from IMG.
	hack/render.sh $(OVERLAY) '$(IMG)' | $(KUBECTL) apply --server-side --force-conflicts -f -
undeploy: $(KUSTOMIZE) ## Remove the operator. Its namespace and the CRD stay, and so do the caches: read docs/removing.md first.
	hack/render.sh $(OVERLAY) '$(IMG)' --operator-only | $(KUBECTL) delete --ignore-not-found -f -

# Each tool is pinned in a module of its own, so that its dependencies never meet the operator's.
$(TOOLS)/%: hack/tools/%/go.mod hack/tools/%/go.sum
	@echo "Building $* (once)" >&2
	@GOBIN=$(TOOLS) GOOS= GOARCH= go -C hack/tools/$* install -tags containers_image_openpgp -ldflags '$(TOOL_LDFLAGS)' tool
	@touch $@

# The SDK writes its version into the bundle. Its module also builds opm and scorecard-test.
SDK_MODULE := github.com/operator-framework/operator-sdk
$(OPERATOR_SDK): TOOL_LDFLAGS = -X $(SDK_MODULE)/internal/version.Version=$(shell go -C hack/tools/operator-sdk list -m -f '{{.Version}}' $(SDK_MODULE))
# opm pulls no image without a signature policy, which only podman and buildah bring. This one asks for
# no signature, like Docker. A user's own, in ~/.config/containers, goes first.
$(OPERATOR_SDK): TOOL_LDFLAGS += -X "go.podman.io/image/v5/signature.systemDefaultPolicyPath=$(CURDIR)/hack/policy.json"
$(OPERATOR_SDK): hack/policy.json

$(TOOLS)/enforcer: $(wildcard hack/tools/enforcer/*.go)
