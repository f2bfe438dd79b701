package main

import "errors"

// set returns text with key set to value, and every other byte as it was.
// The model reads its errors.
func set(text, key, value string, create bool) (string, error) {
	// TODO: look for the key, and mind the line endings.
	if create {
		return text + key + "=" + value + "\n", nil
	}
	return "", errors.New("no such key")
}
