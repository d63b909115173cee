package memfile_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestMemfile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Memory file")
}
