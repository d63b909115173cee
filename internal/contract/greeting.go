package contract

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// GreetingProtocol names the exchange, on ControlPort, in which a member's agent gives its Greeting.
const GreetingProtocol = "memcached-greeting/1"

// Greeting is what a member's agent tells those who are to read its memcached.
type Greeting struct {
	UID string `json:"uid"`
	// Instance is a random number for this run of memcached, whose CAS values start over with each.
	Instance uint64 `json:"instance"`
	Port     int    `json:"port"`
	TLS      bool   `json:"tls,omitempty"`
	// Host is set where memcached is in another pod than the agent that speaks for it.
	Host     string `json:"host,omitempty"`
	Version  string `json:"version,omitempty"`
	Extstore bool   `json:"extstore,omitempty"`
}

// Login is what routers log in to the member with, under one of the cache's keys. It is good for
// one run of memcached in one pod.
func (g Greeting) Login(key []byte) (username, password string) {
	return "router", hex.EncodeToString(g.derive(key, "login"))
}

// ServerKey is the key of the member's certificate, under one of the cache's keys.
func (g Greeting) ServerKey(key []byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(g.derive(key, "certificate"))
}

func (g Greeting) derive(key []byte, purpose string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("memcached member " + purpose + " " + strconv.FormatUint(g.Instance, 10) + " " + g.UID))
	return mac.Sum(nil)
}
