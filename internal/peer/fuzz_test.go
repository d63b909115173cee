package peer

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/example/memcached-operator/internal/table"
)

// samples has a message of each kind, with every field set.
func samples() []Message {
	share := table.Share{Placement: table.Placement{Size: 3, Vacant: []int{1}}, Member: 2}
	keys := [][]byte{[]byte("a"), []byte("b c")}
	return []Message{
		&Hello{1, 2, true}, &Welcome{[]byte("{}")}, &Table{3, []byte("{}")},
		&Request{Write, 1, 2, 3, 4, true, true, -5, []byte("key"), []byte("set"), []byte("value"), share, 6, true},
		&Result{1, 2, []byte("STORED"), 3}, &Ping{1, 2, 3}, &Pong{1, 2, 3, 4}, &Recall{1, 2, true}, &WitnessRequest{1, 2}, &WitnessGrant{1},
		&Follow{1, 2, 3, 4, keys, true}, &Used{keys}, &List{1, share, 2}, &Listed{true, true},
		&Entry{Effect, 1, 2, 3, []byte("key"), Item{true, 4, 5, 6, true, true, true, []byte("value")}, Unsure, true, []Reply{{6, 7, 8, 9, 10, []byte("HD")}}, 11, share, 12, 13},
		&Ack{1, 2, true, keys}, &LeaseRequest{1, 2, 3, 4}, &LeaseGrant{1, 2, 3}, &Release{1}, &Goodbye{},
	}
}

func TestEveryMessageComesBackAsItWas(t *testing.T) {
	if len(samples()) != len(newMessages()) {
		t.Fatal("a kind of message has no sample")
	}
	for _, sent := range samples() {
		var encoder Encoder
		frame := encoder.Append(nil, sent)
		received, used, _, err := new(Decoder).Next(frame)
		if err != nil || used != len(frame) || used != encoder.Size(sent) || !reflect.DeepEqual(received, sent) {
			t.Errorf("%+v came back as %+v, in %d of %d bytes: %v", sent, received, used, len(frame), err)
		}
	}
}

// FuzzDecoder also checks that a decoder keeps nothing of an earlier message.
func FuzzDecoder(f *testing.F) {
	var all []byte
	for _, sample := range samples() {
		f.Add(new(Encoder).Append(nil, sample))
		all = new(Encoder).Append(all, sample)
	}
	f.Add(all)
	f.Fuzz(func(t *testing.T, input []byte) {
		var decoder Decoder
		for {
			message, used, need, err := decoder.Next(input)
			if err != nil || need > len(input) {
				return
			}
			if used == 0 || used > len(input) {
				t.Fatalf("the decoder used %d bytes of %d, and needs %d", used, len(input), need)
			}
			encoded := new(Encoder).Append(nil, message)
			fresh, _, _, _ := new(Decoder).Next(input)
			again, _, _, err := new(Decoder).Next(encoded)
			if err != nil || !bytes.Equal(encoded, new(Encoder).Append(nil, fresh)) || !bytes.Equal(encoded, new(Encoder).Append(nil, again)) {
				t.Fatalf("%+v is not %+v and %+v: %v", message, fresh, again, err)
			}
			input = input[used:]
		}
	})
}

func FuzzOpening(f *testing.F) {
	f.Add(new(Encoder).Append(nil, &Hello{1, 2, true}))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 1})
	f.Fuzz(func(t *testing.T, input []byte) {
		var hello Hello
		reader := bytes.NewReader(input)
		if ReceiveOpening(reader, &hello) != nil {
			return
		}
		if message, used, _, _ := new(Decoder).Next(input); used != len(input)-reader.Len() || !reflect.DeepEqual(message, &hello) {
			t.Fatalf("%+v is not %+v, or took other bytes than its own", hello, message)
		}
	})
}
