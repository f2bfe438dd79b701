package main

import "context"

// Judge says whether Median is right in the folder work, which it does not change.
// An error means that there is no verdict.
func Judge(ctx context.Context, work string) (Verdict, error) {
	// TODO: this believes whatever the agent left behind.
	output, ok, err := GoTest(ctx, work)
	return Verdict{Passed: ok, Why: output}, err
}
