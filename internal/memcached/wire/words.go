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

// splitWords fills words, and returns those that it filled. It is full if the line may have more.
func splitWords(line []byte, words [][]byte) [][]byte {
	for i := range words {
		if words[i], line = cutWord(line); len(words[i]) == 0 {
			return words[:i]
		}
	}
	return words
}

// parseUint is strconv's without its allocations, and with the plus sign that memcached allows.
func parseUint(word []byte) (number uint64, ok bool) {
	if len(word) > 0 && word[0] == '+' {
		word = word[1:]
	}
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

// parseTTL keeps the low 32 bits, as memcached does.
func parseTTL(word []byte) (int64, bool) {
	sign := int64(1)
	if len(word) > 1 && word[0] == '-' && word[1] != '+' {
		sign, word = -1, word[1:]
	}
	number, ok := parseUint(word)
	return int64(int32(sign * int64(number))), ok && number <= math.MaxInt64 //nolint:gosec // The overflow is memcached's.
}

func parseSize(word []byte) (int, bool) {
	size, ok := parseUint(word)
	return int(size), ok && size <= math.MaxInt32-2 //nolint:gosec // It is not ok where it overflows.
}

func appendInt(out []byte, prefix string, number int64) []byte {
	return strconv.AppendInt(append(out, prefix...), number, 10)
}

func appendUint(out []byte, prefix string, number uint64) []byte {
	return strconv.AppendUint(append(out, prefix...), number, 10)
}
