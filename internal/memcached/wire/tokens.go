package wire

// tokenLimit is above every token that a client is given, since PHP code passes them through a float.
const tokenLimit = 1 << 53

// Tokens turns one memcached's CAS values into tokens and back. It is a random distance by which they are
// rotated below tokenLimit, so that one which another memcached has issued matches only the item that it was
// copied with. 0 stays "none", and a larger number, which only a client can have set, stays as it is.
type Tokens uint64

// ToClient is the token for a CAS value.
func (t Tokens) ToClient(cas uint64) uint64 {
	return rotate(cas, uint64(t)%(tokenLimit-1))
}

// ToMember is the CAS value for a token.
func (t Tokens) ToMember(token uint64) uint64 {
	return rotate(token, tokenLimit-1-uint64(t)%(tokenLimit-1))
}

func rotate(number, distance uint64) uint64 {
	if number == 0 || number >= tokenLimit {
		return number
	}
	return (number-1+distance)%(tokenLimit-1) + 1
}
