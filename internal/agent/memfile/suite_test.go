package memfile_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

func TestMemfile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Memory file", realmemcached.Linux)
}
