package clients

import (
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/harness"
)

// Snippets returns the code blocks of docs/clients.md, by name.
func Snippets() map[string]string {
	GinkgoHelper()
	page, err := os.ReadFile(harness.Path("docs", "clients.md"))
	Expect(err).NotTo(HaveOccurred())
	snippets, err := ParseSnippets(string(page))
	Expect(err).NotTo(HaveOccurred(), "in docs/clients.md")
	return snippets
}

func snippet(name string) string {
	GinkgoHelper()
	code, found := Snippets()[name]
	Expect(found).To(BeTrue(), "docs/clients.md has no code block named %s", name)
	return code
}

// ParseSnippets reads a page's fenced code blocks. Each has its name after its language, where Markdown hides it.
func ParseSnippets(page string) (map[string]string, error) {
	snippets, open := map[string]string{}, ""
	for index, line := range strings.Split(page, "\n") {
		isFence := strings.Contains(line, "```") || strings.Contains(line, "~~~")
		switch words := strings.Fields(line); {
		case open != "" && line == "```":
			open = ""
		case open != "" && !isFence:
			snippets[open] += line + "\n"
		case !isFence:
		case open != "" || !strings.HasPrefix(line, "```") || len(words) != 2:
			return nil, fmt.Errorf("line %d: open a code block with ```LANGUAGE NAME and close it with ```, unindented", index+1)
		default:
			open = words[1]
			if _, taken := snippets[open]; taken {
				return nil, fmt.Errorf("line %d: another code block is named %s", index+1, open)
			}
			snippets[open] = ""
		}
	}
	if open != "" {
		return nil, fmt.Errorf("the code block %s is not closed", open)
	}
	return snippets, nil
}
