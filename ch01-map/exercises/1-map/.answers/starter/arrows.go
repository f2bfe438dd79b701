package main

// arrows is one turn, "write hello to note.txt", in the order in which things happen.
var arrows = []arrow{
	{from: "turn", to: "history", carries: "your prompt"},
	{from: "?", to: "?", carries: "a result"},
	{from: "?", to: "?", carries: "pieces of text"},
	{from: "?", to: "?", carries: "a whole call"},
	{from: "?", to: "?", carries: "a request of four messages"},
	{from: "?", to: "?", carries: "a reply with no calls"},
	{from: "?", to: "?", carries: "the word hello"},
	{from: "?", to: "?", carries: "fragments of a call"},
	{from: "?", to: "?", carries: "a yes-or-no question"},
	{from: "?", to: "?", carries: "a request of two messages"},
	{from: "?", to: "?", carries: "a reply with one call"},
}
