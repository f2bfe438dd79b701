// Package permit decides which tool calls run, which ask first, and which are refused.
package permit
