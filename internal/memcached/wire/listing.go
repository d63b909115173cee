package wire

import (
	"bytes"
	"math"
)

// ListingForm is the command that asked for the keys.
type ListingForm uint8

// The forms.
const (
	MetaDump ListingForm = iota
	KeyDump
	CacheDump
)

const slabClasses = 64

// The replies that end a listing early.
const (
	ListingBusy        = "BUSY currently processing crawler request\r\n"
	ListingNotImported = "SERVER_ERROR an import has yet to copy some keys: list them at the old servers\r\n"
	ListingCutOff      = "SERVER_ERROR a member does not answer, so the listing is not whole\r\n"
)

// Listing is a request for keys.
type Listing struct {
	Form ListingForm
	// Classes has a bit for each slab class that is wanted.
	Classes uint64
	// Limit is the most keys to list, or 0 for all.
	Limit uint64
	// Rights tell which keys the client may see.
	Rights *Rights
}

func (r *Request) parseCrawl(command, classes []byte) {
	if r.Verb = List; string(command) == "mgdump" {
		r.Listing.Form = KeyDump
	}
	if string(classes) == "all" || string(classes) == "hash" {
		r.Listing.Classes = math.MaxUint64
		return
	}
	for word := range bytes.SplitSeq(classes, []byte(",")) {
		class, ok := parseUint(word)
		if !ok || class < 1 || class >= slabClasses {
			r.answerWith("BADCLASS invalid class id")
			return
		}
		r.Listing.Classes |= 1 << class
	}
}

func (r *Request) parseCacheDump(words [][]byte) {
	if len(words) < 2 {
		r.answerWith("CLIENT_ERROR bad command line")
		return
	}
	class, classOK := parseUint32(words[0])
	limit, limitOK := parseUint32(words[1])
	switch {
	case !classOK || !limitOK:
		r.answerWith(badFormat)
	case class >= slabClasses:
		r.answerWith("CLIENT_ERROR Illegal slab id")
	default:
		r.Verb, r.Listing = List, Listing{Form: CacheDump, Classes: 1 << class, Limit: limit}
	}
}

// ListedItem is what a listing tells of an item.
type ListedItem struct {
	Key []byte
	// Line is the one that a metadump has for it, without its end.
	Line []byte
	// Expires is in seconds since 1970, or 0 for never.
	ValueBytes, Expires int64
}

// AppendItem adds an item's line. A cachedump has none for a key that cannot stand in one.
func (l Listing) AppendItem(out []byte, item ListedItem) []byte {
	switch {
	case l.Form == MetaDump:
		return append(append(out, item.Line...), '\n')
	case l.Form == KeyDump:
		return append(AppendMeta(out, "mg", item.Key, -1), crlf...)
	case !IsPlain(item.Key):
		return out
	}
	out = append(append(out, "ITEM "...), item.Key...)
	return append(appendInt(appendInt(out, " [", item.ValueBytes), " b; ", item.Expires), " s]\r\n"...)
}

// AppendEnd adds the line that follows the last item.
func (l Listing) AppendEnd(out []byte) []byte {
	if l.Form == KeyDump {
		return append(out, "EN\r\n"...)
	}
	return append(out, "END\r\n"...)
}
