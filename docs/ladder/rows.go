package main

// A row is one thing that goes wrong. Its try is not told which stage it has
// before it: it may adapt only to the flags and the tools that the agent offers.
type row struct {
	name    string
	mend    string // FOLDER#ANCHOR of the section that mends it
	try     func(*trial) error
	sandbox bool // it needs bubblewrap
}

func rows() []row {
	const stream = "ch02-loop#a-stream-that-can-be-trusted"
	return []row{
		{name: "Calls arrive with no index", mend: stream, try: callsWithout("index")},
		{name: "Calls arrive with no id", mend: stream, try: callsWithout("id")},
		{name: "A long wait is filled with keep-alives", mend: stream, try: keepAlives},
		{name: "The stream is cut in the middle of a call", mend: stream, try: cutStream},
		{name: "You press Ctrl-C to stop one reply", mend: "ch02-loop#wiring", try: interrupt},

		{name: "The model misnames an argument", mend: "ch03-tools#a-tool-is-a-function-over-a-struct", try: misnamedArgument},
		{name: "The file to edit has CRLF line endings", mend: "ch03-tools#an-edit-that-changes-only-what-it-matches", try: crlfFile},
		{name: "The model reads a huge file", mend: "ch03-tools#results-that-fit", try: hugeFile},
		{name: "A command floods its output", mend: "ch03-tools#commands-that-come-back", try: flood},
		{name: "A dev server is left in the background", mend: "ch03-tools#commands-that-come-back", try: devServer},

		{name: "The model reads `.env`", mend: "ch04-safety#judging-a-call", try: secretFile},
		{name: "The model writes outside the workspace", mend: "ch04-safety#judging-a-call", try: writeOutside},
		{name: "A harmless command has `&& rm` on its end", mend: "ch04-safety#commands-are-parsed", try: chainedCommand},
		{name: "An allowed script writes to your home", mend: "ch04-safety#the-sandbox", try: scriptWritesOutside, sandbox: true},
		{name: "The provider answers 429", mend: "ch04-safety#trying-again", try: rateLimit},
		{name: "The model goes in circles", mend: "ch04-safety#knowing-when-to-stop", try: circles},

		{name: "`kill -9` in the middle of a turn", mend: "ch05-persistence#coming-back", try: killed},
		{name: "The context window fills", mend: "ch05-persistence#when-the-window-fills", try: fullWindow},
		{name: "A command deletes a file that you want back", mend: "ch05-persistence#undo", try: undoCommand},

		{name: "A run must be reproduced offline", mend: "ch06-testing#a-recording", try: reproduce},
		{name: "You cannot see where the time went", mend: "ch06-testing#telemetry", try: whereTimeWent},

		{name: "The project's rules are in `AGENTS.md`", mend: "final#what-changes-goes-at-the-end", try: projectRules},
		{name: "The provider speaks only Anthropic's API", mend: "final#three-apis", try: otherAPI},
	}
}
