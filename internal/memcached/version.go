package memcached

import (
	"fmt"
	"slices"
)

// OldestForCopies is the first release with the flag E, by which every copy of an item gets one CAS token.
const OldestForCopies = "1.6.27"

// IsAtLeast compares two versions by the numbers that they start with.
func IsAtLeast(version, other string) bool {
	numbers := func(version string) []int {
		parts := make([]int, 3)
		_, _ = fmt.Sscanf(version, "%d.%d.%d", &parts[0], &parts[1], &parts[2])
		return parts
	}
	return slices.Compare(numbers(version), numbers(other)) >= 0
}
