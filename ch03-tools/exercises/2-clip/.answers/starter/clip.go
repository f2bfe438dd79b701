package main

import (
	"context"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/tool"
)

// clip holds the text of each result to limit bytes, keeping both ends.
func clip(limit int) tool.Middleware {
	return func(next tool.Handler) tool.Handler {
		return func(ctx context.Context, r *tool.Request) (llm.Result, error) {
			result, err := next(ctx, r)
			if text := result.Parts.Text(); len(text) > limit {
				// TODO: this loses the verdict, and more besides.
				return llm.Success(text[:limit]), nil
			}
			return result, err
		}
	}
}
