// Package clients runs the code in docs/clients.md with real memcached clients.
//
// To add a client, give it a directory under drivers/ and an entry in All. The snippets take the place of
// {{snippets}} in the driver's files. A driver prints "ready", and then answers each line of its input,
// "get KEY", "set KEY VALUE" or "delete KEY", with "ok", "ok VALUE" or "error TEXT". It reports the errors that
// an application could not overlook: exceptions, and Go's errors.
package clients

import (
	"context"
	"embed"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/harness"
)

//go:embed drivers
var drivers embed.FS

// Client is a library, with the names of its snippets.
type Client struct {
	Name string
	// Settings is always run. TLS and Retry are empty where the docs have none.
	Settings, TLS, Retry string

	driver string
	// build returns the command that runs the driver, whose files are in dir.
	build func(dir string) []string
}

// Debian's Python packages are not seen by any other python3 on the PATH.
const python = "/usr/bin/python3"

// The clients.
var (
	Django = Client{"Django", "django", "django-tls", "django-retry", "django", script(python, "main.py", "cache")}
	Rails  = Client{"Rails", "rails", "rails-tls", "rails-retry", "rails", script("/usr/bin/ruby", "main.rb")}
	PHP    = Client{"PHP", "php", "", "php-retry", "php", script("/usr/bin/php", "main.php")}
	Go     = Client{"Go", "go", "go-tls", "go-retry", "go", buildGo}
	Mimir  = Client{"Mimir", "mimir", "", "", "mimir", buildMimir}

	All = []Client{Django, Rails, PHP, Go, Mimir}
)

// DjangoSessions is Django's session store. A key is a browser: a set logs it in, and a delete logs it out.
var DjangoSessions = Client{"Django's sessions", Django.Settings, Django.TLS, Django.Retry, Django.driver, script(python, "main.py", "sessions")}

// Options choose the snippets that follow a client's settings, if it has them.
type Options struct{ TLS, Retry bool }

// Program is a client's driver with its snippets. It lasts for the spec.
type Program struct {
	name    string
	command []string
}

// BuildMimir has Mimir use a list of servers, in place of the one in the docs.
func BuildMimir(addresses []string) Program {
	GinkgoHelper()
	listed := regexp.MustCompile(`addresses: .*`).ReplaceAllString(snippet(Mimir.Settings), "addresses: "+strings.Join(addresses, ","))
	return Mimir.buildWith(listed)
}

// Build puts the client's snippets into its driver.
func (c Client) Build(options Options) Program {
	GinkgoHelper()
	code := snippet(c.Settings)
	if options.TLS && c.TLS != "" {
		code += snippet(c.TLS)
	}
	if options.Retry && c.Retry != "" {
		code += snippet(c.Retry)
	}
	return c.buildWith(code)
}

func (c Client) buildWith(code string) Program {
	GinkgoHelper()
	source, dir := path.Join("drivers", c.driver), GinkgoT().TempDir()
	files, err := drivers.ReadDir(source)
	Expect(err).NotTo(HaveOccurred())
	for _, file := range files {
		template, err := drivers.ReadFile(path.Join(source, file.Name()))
		Expect(err).NotTo(HaveOccurred())
		text := strings.ReplaceAll(string(template), "{{snippets}}", code)
		Expect(os.WriteFile(filepath.Join(dir, strings.TrimSuffix(file.Name(), ".tmpl")), []byte(text), 0o600)).To(Succeed())
	}
	return Program{c.Name, c.build(dir)}
}

func script(interpreter, file string, args ...string) func(string) []string {
	return func(dir string) []string { return slices.Concat([]string{interpreter, filepath.Join(dir, file)}, args) }
}

func buildGo(dir string) []string {
	return []string{compile(harness.Path(), filepath.Join(dir, "main.go"), dir)}
}

func buildMimir(dir string) []string {
	return []string{compile(harness.Path("test", "support", "clients", "mimir"), ".", dir), filepath.Join(dir, "mimir.yaml")}
}

// compile builds source with a module's dependencies, and returns the program, which is in dir.
func compile(module, source, dir string) string {
	GinkgoHelper()
	program := filepath.Join(dir, "driver")
	output, err := exec.CommandContext(context.Background(), "go", "-C", module, "build", "-ldflags=-s -w", "-o", program, source).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return program
}
