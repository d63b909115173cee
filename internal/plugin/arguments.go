package plugin

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/example/memcached-operator/internal/memcached/wire"
)

// unquoted takes a key or a prefix as the plugin prints it, too.
func unquoted(argument string) string {
	if text, err := strconv.Unquote(argument); err == nil && argument[0] == '"' {
		return text
	}
	return argument
}

func checkKey(argument string) error {
	if unquoted(argument) == "" {
		return errors.New("KEY is empty")
	}
	return checkLength("KEY", argument)
}

func checkLength(name, argument string) error {
	if length := len(unquoted(argument)); length > wire.MaxKeyBytes {
		return fmt.Errorf("%s has %d bytes, and a key has %d at most", name, length, wire.MaxKeyBytes)
	}
	return nil
}
