package handover

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"testing"

	"github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/memfile"
	"github.com/example/memcached-operator/internal/contract"
)

func FuzzReadMessage(f *testing.F) {
	var valid bytes.Buffer
	_ = writeMessage(&valid, manifest{Path: contract.ByFile, Pages: memfile.PageSet{0xf0, 1}, State: memfile.State{Now: 60}})
	f.Add(valid.Bytes())
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, wire []byte) {
		g := gomega.NewWithT(t)
		_, _ = readMessage[offer](bytes.NewReader(wire))
		if asked, err := readMessage[request](bytes.NewReader(wire)); err == nil && asked.Format != nil {
			g.Expect(asked.Format.CanLoad(asked.Format)).To(gomega.BeTrue())
		}
		listed, err := readMessage[manifest](bytes.NewReader(wire))
		if err != nil {
			return
		}
		g.Expect(binary.BigEndian.Uint32(wire)).To(gomega.BeNumerically("<=", maxMessageBytes))
		const filePages = 10
		for offset, length := range listed.Pages.Runs(filePages) {
			g.Expect(offset+length).To(gomega.BeNumerically("<=", filePages*memfile.PageBytes), "no page set reaches past the file")
		}
	})
}

// FuzzReadItems checks that whatever comes over the wire, the file that is built of it reads back whole.
func FuzzReadItems(f *testing.F) {
	item := func(key string, valueBytes uint32) []byte {
		return append(appendItem(nil, &memfile.Item{Key: []byte(key), ValueBytes: valueBytes, ClientFlags: 1}), make([]byte, min(valueBytes, 5000))...)
	}
	f.Add(append(append(item("small", 3), item("chunked", 3000)...), 0))
	f.Add(item("cut short", 5001))
	f.Add(item("vast", 1<<31))
	format := &memfile.Format{SlotBytes: []int{96, 400, 1024}, Settings: map[string]string{
		"maxbytes": "4194304", "item_size_max": "8192", "slab_chunk_size_max": "1024", "use_cas": "true",
	}}
	f.Fuzz(func(t *testing.T, wire []byte) {
		g := gomega.NewWithT(t)
		mapping := memfile.NewMapping(format, make([]byte, format.Pages()*memfile.PageBytes))
		builder := mapping.Build(memfile.State{})
		_, _ = readItems(bufio.NewReader(bytes.NewReader(wire)), builder)

		reader, err := mapping.Read(builder.Finish(), memfile.PageSet{0b111})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(writeItems(bufio.NewWriter(io.Discard), reader, format)).To(gomega.Succeed())
		if len(wire) < 20_000 {
			g.Expect(reader.Count).To(gomega.Equal(builder.Count), "so little fits in the first page of each class")
		}
	})
}
