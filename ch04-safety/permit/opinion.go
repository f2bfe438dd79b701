package permit

import "context"

// An Opinion is what a program of the user's, such as a hook, says about a
// call. It cannot lift a refusal, or let a command leave the sandbox.
type Opinion struct {
	Allow bool   // answer the question, if there is one, with a yes
	Ask   string // if set, why to ask even when the mode or a rule allows the call
}

type opinionKey struct{}

// WithOpinion returns a context for one call. The calls that it makes in turn do not inherit o.
func WithOpinion(ctx context.Context, o Opinion) context.Context {
	return context.WithValue(ctx, opinionKey{}, o)
}

func (v verdict) heed(ctx context.Context) verdict {
	switch o, _ := ctx.Value(opinionKey{}).(Opinion); {
	case o.Ask != "":
		v.concerns = append(v.concerns, concern{why: o.Ask})
	case o.Allow && !v.leaves:
		v.concerns = nil
	}
	return v
}
