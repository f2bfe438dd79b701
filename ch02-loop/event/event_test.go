package event_test

import (
	"context"
	"fmt"

	"github.com/rung/rung/ch02-loop/event"
)

func Example() {
	ctx := context.Background()
	event.Emit(ctx, event.Notice{Text: "nobody hears this"})

	ctx = event.Listen(ctx, func(e event.Envelope) {
		fmt.Printf("%v: call=%q parent=%q\n", e.Event, e.Call, e.Parent)
	})
	event.Emit(ctx, event.Notice{Text: "top"})

	ctx = event.InCall(event.InCall(ctx, "outer"), "inner")
	ctx = event.Listen(ctx, func(event.Envelope) { fmt.Println("the newer listener is first") })
	event.Emit(ctx, event.Notice{Text: "nested"})
	// Output:
	// top: call="" parent=""
	// the newer listener is first
	// nested: call="inner" parent="outer"
}

func ExampleFilter() {
	loud := func(e event.Event) bool { return e != event.Notice{Text: "whisper"} }
	event.Emit(event.Filter(context.Background(), loud), event.Notice{Text: "nobody hears this"})

	ctx := event.Listen(context.Background(), func(e event.Envelope) { fmt.Println("outside:", e.Event, e.Call) })
	ctx = event.Filter(event.InCall(ctx, "call"), loud)
	ctx = event.Listen(ctx, func(e event.Envelope) { fmt.Println("inside:", e.Event) })
	event.Emit(ctx, event.Notice{Text: "whisper"})
	event.Emit(ctx, event.Notice{Text: "shout"})
	// Output:
	// inside: whisper
	// inside: shout
	// outside: shout call
}
