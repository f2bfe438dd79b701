package main

import "net/http"

// Spoil returns a transport that spoils a share of the requests to next, the same ones for the same seed.
func Spoil(next http.RoundTripper, rate float64, seed uint64) http.RoundTripper {
	// TODO: return a transport of your own.
	_, _ = rate, seed
	return next
}
