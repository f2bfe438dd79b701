// Wrong: the model is drawn as if it could touch the disk.

package main

// arrows is one turn, "write hello to note.txt", in the order in which things happen.
var arrows = []arrow{
	{from: "turn", to: "history", carries: "your prompt"},
	{from: "ask", to: "model", carries: "a request of two messages"},
	{from: "ask", to: "gather", carries: "fragments of a call"},
	{from: "turn", to: "history", carries: "a reply with one call"},
	{from: "turn", to: "runTool", carries: "a whole call"},
	{from: "runTool", to: "you", carries: "a yes-or-no question"},
	{from: "model", to: "disk", carries: "the word hello"},
	{from: "turn", to: "history", carries: "a result"},
	{from: "ask", to: "model", carries: "a request of four messages"},
	{from: "ask", to: "you", carries: "pieces of text"},
	{from: "turn", to: "history", carries: "a reply with no calls"},
}
