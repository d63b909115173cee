version: "2"
run:
  build-tags: [e2e, bench, clients]
  timeout: 15m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - errorlint
  - exhaustive
  - ginkgolinter
  - gocritic
  - gocyclo
  - gosec
  - misspell
  - modernize
  - nilerr
  - noctx
  - nolintlint
  - unconvert
  - unparam
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    ginkgolinter:
      forbid-focus-container: true
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
      - github.com/onsi/ginkgo/v2
      - github.com/onsi/gomega
      - github.com/example/memcached-operator/test/support/harness
    # Imports point down the list in docs/architecture.md.
    depguard:
      rules:
        manager:
          list-mode: lax
          files: ["**/cmd/main.go", "**/internal/manager/*.go", "!$test"]
          allow:
          - github.com/example/memcached-operator/api
          - github.com/example/memcached-operator/internal/controller
          - github.com/example/memcached-operator/internal/manager
          - github.com/example/memcached-operator/internal/resources
          deny:
          - {pkg: github.com/example/memcached-operator/, desc: imports point down}
        controller:
          list-mode: lax
          files: ["**/internal/controller/**", "!$test"]
          allow:
          - github.com/example/memcached-operator/api
          - github.com/example/memcached-operator/internal/contract
          - github.com/example/memcached-operator/internal/control
          - github.com/example/memcached-operator/internal/controller/
          - github.com/example/memcached-operator/internal/members
          - github.com/example/memcached-operator/internal/owned
          - github.com/example/memcached-operator/internal/podstate
          - github.com/example/memcached-operator/internal/resources
          - github.com/example/memcached-operator/internal/status
          - github.com/example/memcached-operator/internal/table
          deny:
          - {pkg: github.com/example/memcached-operator/, desc: imports point down}
        pure:
          list-mode: lax
          files: ["**/internal/resources/**", "**/internal/members/**", "**/internal/status/**", "**/internal/podstate/**", "!$test"]
          allow:
          - github.com/example/memcached-operator/internal/hashing
          - github.com/example/memcached-operator/api
          - github.com/example/memcached-operator/internal/contract
          - github.com/example/memcached-operator/internal/members
          - github.com/example/memcached-operator/internal/memcached
          - github.com/example/memcached-operator/internal/podstate
          - github.com/example/memcached-operator/internal/resources
          - github.com/example/memcached-operator/internal/table
          deny:
          - {pkg: github.com/example/memcached-operator/, desc: imports point down}
          - {pkg: k8s.io/client-go, desc: a pure package has no client}
          - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package has no client}
          - {pkg: os, desc: a pure package does no I/O}
          - {pkg: net/http, desc: a pure package does no I/O}
        generic:
          list-mode: lax
          files: ["**/internal/manager/*/*.go", "**/internal/controller/*/*.go", "**/internal/owned/**", "**/api/v1alpha1/**", "!$test"]
          allow:
          - github.com/example/memcached-operator/internal/contract
          - github.com/example/memcached-operator/internal/control
          - github.com/example/memcached-operator/internal/podstate
          deny:
          - {pkg: github.com/example/memcached-operator/, desc: imports point down}
        agent:
          list-mode: lax
          files: ["**/internal/agent/**", "**/cmd/agent/**", "!$test"]
          allow:
          - github.com/example/memcached-operator/internal/hashing
          - github.com/example/memcached-operator/internal/sizing
          - github.com/example/memcached-operator/internal/pod
          - github.com/example/memcached-operator/internal/agent
          - github.com/example/memcached-operator/internal/contract
          - github.com/example/memcached-operator/internal/control
          - github.com/example/memcached-operator/internal/fifo
          - github.com/example/memcached-operator/internal/peer
          - github.com/example/memcached-operator/internal/socket
          - github.com/example/memcached-operator/internal/table
          - github.com/example/memcached-operator/internal/memcached
          deny:
          - {pkg: github.com/example/memcached-operator/, desc: imports point down}
          - {pkg: k8s.io, desc: what runs in a cache's pod knows nothing of Kubernetes}
          - {pkg: sigs.k8s.io, desc: what runs in a cache's pod knows nothing of Kubernetes}
        router:
          list-mode: lax
          files: ["**/internal/router/**", "**/cmd/router/**", "!$test"]
          allow:
          - github.com/example/memcached-operator/internal/sizing
          - github.com/example/memcached-operator/internal/traffic
          - github.com/example/memcached-operator/internal/contract
          - github.com/example/memcached-operator/internal/control
          - github.com/example/memcached-operator/internal/fifo
          - github.com/example/memcached-operator/internal/peer
          - github.com/example/memcached-operator/internal/socket
          - github.com/example/memcached-operator/internal/table
          - github.com/example/memcached-operator/internal/memcached
          - github.com/example/memcached-operator/internal/pod
          - github.com/example/memcached-operator/internal/router
          deny:
          - {pkg: github.com/example/memcached-operator/, desc: imports point down}
          - {pkg: k8s.io, desc: what runs in a cache's pod knows nothing of Kubernetes}
          - {pkg: sigs.k8s.io, desc: what runs in a cache's pod knows nothing of Kubernetes}
        rules:
          list-mode: strict
          files: ["**/internal/agent/replica/**", "**/internal/router/route/**", "**/internal/members/routed/**", "!$test"]
          # With no socket and no goroutine, they run the same in the simulation.
          allow: [bytes$, cmp$, fmt$, maps$, math$, slices$, sort$, time$, github.com/example/memcached-operator/internal/contract$,
            github.com/example/memcached-operator/internal/fifo$, github.com/example/memcached-operator/internal/peer$,
            github.com/example/memcached-operator/internal/hashing$, github.com/example/memcached-operator/internal/table$]
        plugin:
          list-mode: lax
          files: ["**/internal/plugin/**", "**/cmd/kubectl-memcached/**", "!$test"]
          allow:
          - github.com/example/memcached-operator/internal/sizing
          - github.com/example/memcached-operator/internal/table
          - github.com/example/memcached-operator/internal/traffic
          - github.com/example/memcached-operator/api
          - github.com/example/memcached-operator/internal/contract
          - github.com/example/memcached-operator/internal/control
          - github.com/example/memcached-operator/internal/members
          - github.com/example/memcached-operator/internal/memcached
          - github.com/example/memcached-operator/internal/plugin
          - github.com/example/memcached-operator/internal/podstate
          - github.com/example/memcached-operator/internal/resources
          deny:
          - {pkg: github.com/example/memcached-operator/, desc: imports point down}
        shared:
          list-mode: lax
          files: ["**/internal/contract/**", "**/internal/memcached/**", "**/internal/pod/**", "**/internal/control/**", "**/internal/fifo/**",
            "**/internal/peer/**", "**/internal/socket/**", "**/internal/table/**", "**/internal/hashing/**", "**/internal/sizing/**",
            "**/internal/traffic/**", "!$test"]
          allow:
          - github.com/example/memcached-operator/internal/contract
          - github.com/example/memcached-operator/internal/memcached
          - github.com/example/memcached-operator/internal/control
          - github.com/example/memcached-operator/internal/fifo
          - github.com/example/memcached-operator/internal/peer
          - github.com/example/memcached-operator/internal/socket
          - github.com/example/memcached-operator/internal/table
          deny:
          - {pkg: github.com/example/memcached-operator/, desc: imports point down}
          - {pkg: k8s.io, desc: what runs in a cache's pod knows nothing of Kubernetes}
          - {pkg: sigs.k8s.io, desc: what runs in a cache's pod knows nothing of Kubernetes}
  exclusions:
    presets: [std-error-handling]
    rules:
    # Tests run programs that they built, and need repeatable randomness and certificates of their own.
    - path: (^test/|_test\.go$)
      linters: [gosec]
      text: "G(101|115|204|302|304|306|402|403|404|702|703):"
    # Offsets and lengths in the memory file are bounded by its size, and by memcached's own limits.
    - path: ^internal/agent/memfile/
      linters: [gosec]
      text: "G115:"
    # The generators rewrite the files of the checkout that they are given.
    - path: ^hack/
      linters: [gosec]
      text: "G(304|306|703):"
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/example/memcached-operator]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
