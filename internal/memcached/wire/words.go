package wire

import (
	"bytes"
	"math"
	"strconv"
)

const crlf = "\r\n"

// cutWord returns the first word of a line, which is empty at its end, and what follows.
func cutWord(line []byte) (word, rest []byte) {
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	if end := bytes.IndexByte(line, ' '); end >= 0 {
		return line[:end], line[end:]
	}
	return line, nil
}

// lineWords has room for as many words as memcached looks at.
type lineWords [23][]byte

// splitWords fills words, and returns those that it filled.
func splitWords(line []byte, words [][]byte) [][]byte {
	for i := range words {
		if words[i], line = cutWord(line); len(words[i]) == 0 {
			return words[:i]
		}
	}
	return words
}

// parseUint is strconv's without its allocations.
func parseUint(word []byte) (number uint64, ok bool) {
	for _, char := range word {
		digit := uint64(char - '0')
		if digit > 9 || number > math.MaxUint64/10 || number*10 > math.MaxUint64-digit {
			return 0, false
		}
		number = number*10 + digit
	}
	return number, len(word) > 0
}

// Number reads a word of a reply, and is 0 for one that is no number.
func Number(word []byte) uint64 {
	number, _ := parseUint(word)
	return number
}

// memcached bounds a number's length as well as its value.
const maxInt32Chars, maxUint64Chars = 11, 22

func parseUint64(word []byte) (uint64, bool) {
	number, ok := parseUint(word)
	return number, ok && len(word) <= maxUint64Chars
}

func parseUint32(word []byte) (uint64, bool) {
	number, ok := parseUint(word)
	return number, ok && len(word) <= maxInt32Chars && number <= math.MaxUint32
}

// parseInt32 takes a lone minus for 0, as memcached does.
func parseInt32(word []byte) (int64, bool) {
	digits, isNegative := bytes.CutPrefix(word, []byte("-"))
	magnitude, ok := parseUint(digits)
	number := int64(min(magnitude, math.MaxUint32))
	if isNegative {
		number, ok = -number, ok || len(digits) == 0
	}
	return number, ok && len(word) <= maxInt32Chars && number >= math.MinInt32 && number <= math.MaxInt32
}

// parseLong is C's strtol, by which memcached reads the flags and the TTL of a storage command. It keeps the low 32 bits.
func parseLong(word []byte) (magnitude uint64, isNegative, ok bool) {
	if isNegative = word[0] == '-'; isNegative || word[0] == '+' {
		word = word[1:]
	}
	magnitude, ok = parseUint(word)
	return magnitude, isNegative && magnitude > 0, ok
}

func parseStorageFlags(word []byte) (uint64, bool) {
	magnitude, isNegative, ok := parseLong(word)
	return magnitude & math.MaxUint32, ok && !isNegative
}

func parseStorageTTL(word []byte) (int64, bool) {
	magnitude, isNegative, ok := parseLong(word)
	ttl := int32(magnitude) //nolint:gosec // The overflow is memcached's.
	if isNegative {
		ttl = -ttl
	}
	return int64(ttl), ok && magnitude <= math.MaxInt64
}

func parseSize(word []byte) (int, bool) {
	size, ok := parseInt32(word)
	return int(size), ok && size >= 0 && size <= math.MaxInt32-2
}

func appendInt(out []byte, prefix string, number int64) []byte {
	return strconv.AppendInt(append(out, prefix...), number, 10)
}

func appendUint(out []byte, prefix string, number uint64) []byte {
	return strconv.AppendUint(append(out, prefix...), number, 10)
}
