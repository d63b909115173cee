package credentials_test

import (
	"bytes"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = Describe("A Secret", func() {
	DescribeTable("whose login memcached cannot take is refused by its key, and not quoted",
		func(username, password, text string) {
			_, err := credentials.Data(pki.Login(username, password)).Login()
			Expect(err).To(MatchError(And(ContainSubstring(text), Not(ContainSubstring("hunter")))))
		},
		Entry(nil, "", "hunter", "key username is missing"),
		Entry(nil, "app", "hunter\n", "key password has a space, a newline"),
		Entry(nil, "app", "hunter two", "key password has a space"),
		Entry(nil, "app", "hunter\nroot:root", "key password"),
		Entry(nil, "a:pp", "hunter", "key username has a colon"),
		Entry(nil, "app", strings.Repeat("hunter", 50), "253 bytes"),
	)

	It("may have CRLF line ends, but no damaged certificate among good ones", func() {
		bundle := pki.Bundle(pki.NewAuthority(), pki.NewAuthority())["ca.crt"]
		Expect(credentials.Data{"ca.crt": bytes.ReplaceAll(bundle, []byte("\n"), []byte("\r\n"))}.Authorities()).To(HaveLen(2))
		Expect(credentials.Data{"ca.crt": bundle[:len(bundle)-60]}.Authorities()).Error().To(MatchError(ContainSubstring("key ca.crt")))
	})
})
