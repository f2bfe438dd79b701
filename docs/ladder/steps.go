package main

import (
	"encoding/json"
	"fmt"
	"net/http"
)

type object = map[string]any

func encode(v object) string {
	data, _ := json.Marshal(v) // only strings, numbers and more objects
	return string(data)
}

func (x exchange) send(delta object) {
	fmt.Fprintf(x, "data: %s\n\n", encode(object{"choices": []object{{"index": 0, "delta": delta}}}))
}

func (x exchange) finish(reason string) {
	fmt.Fprintf(x, "data: %s\n\ndata: [DONE]\n\n", encode(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}}))
}

// sendCall streams a call, less the fields that are named.
func (x exchange) sendCall(index int, name, arguments string, without ...string) {
	fragment := object{
		"index": index, "id": fmt.Sprintf("call_%d_%d", x.number, index), "type": "function",
		"function": object{"name": name, "arguments": arguments},
	}
	for _, field := range without {
		delete(fragment, field)
	}
	x.send(object{"role": "assistant", "tool_calls": []object{fragment}})
}

func say(text string) step {
	return func(x exchange) {
		x.send(object{"role": "assistant", "content": text})
		x.finish("stop")
	}
}

func call(name string, arguments object) step {
	return func(x exchange) {
		x.sendCall(0, name, encode(arguments))
		x.finish("tool_calls")
	}
}

func read(path string) step { return call("read_file", object{"path": path}) }

func command(line string) step { return call("run_command", object{"command": line}) }

func refuse(status int, code, why string) step {
	return func(x exchange) {
		x.Header().Set("Content-Type", "application/json")
		if status == http.StatusTooManyRequests {
			x.Header().Set("Retry-After", "1")
		}
		x.WriteHeader(status)
		fmt.Fprint(x, encode(object{"error": object{"code": code, "message": why}}))
	}
}

func answerInMessages(x exchange) {
	for _, event := range []object{
		{"type": "message_start", "message": object{"id": "msg_1", "role": "assistant", "usage": object{"input_tokens": 10}}},
		{"type": "content_block_start", "index": 0, "content_block": object{"type": "text", "text": ""}},
		{"type": "content_block_delta", "index": 0, "delta": object{"type": "text_delta", "text": answer}},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": "end_turn"}, "usage": object{"output_tokens": 5}},
		{"type": "message_stop"},
	} {
		fmt.Fprintf(x, "event: %s\ndata: %s\n\n", event["type"], encode(event))
	}
}
