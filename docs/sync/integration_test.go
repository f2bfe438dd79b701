//go:build integration

package main

func init() { havePrograms = true }
