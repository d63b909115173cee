package hashing

import "slices"

// enoughKeys is how many of one server's keys say something of that server alone.
const enoughKeys = 10

// Fits reports whether a client would have put keys where they are. keys has some of each server's. A server may also
// hold keys from a time when the list was another, so it is enough to be nearer to all of them than to chance.
func Fits(client string, addresses []string, keys [][][]byte) bool {
	home := New(client, addresses)
	if home == nil {
		return false
	}
	isEnough := func(atHome, all int) bool { return 2*len(addresses)*atHome >= (len(addresses)+1)*all }
	var allAtHome, all int
	for server, held := range keys {
		atHome := 0
		for _, key := range held {
			if home(key) == server {
				atHome++
			}
		}
		if len(held) >= enoughKeys && !isEnough(atHome, len(held)) {
			return false
		}
		allAtHome, all = allAtHome+atHome, all+len(held)
	}
	return isEnough(allAtHome, all)
}

// Fitting are the clients that do fit.
func Fitting(addresses []string, keys [][][]byte) []string {
	return slices.DeleteFunc(Clients(), func(client string) bool { return !Fits(client, addresses, keys) })
}
