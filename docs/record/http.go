package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type object = map[string]any

// httpFacts starts the server, and lists what its description of itself says.
func (p programs) httpFacts() ([]string, error) {
	const token = "only-for-reading-the-description"
	cmd := p.command("rung", "serve", "--addr", "127.0.0.1:0")
	said, writer := io.Pipe()
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "RUNG_SERVE_TOKEN="+token), writer, writer
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() { _ = writer.CloseWithError(cmd.Wait()); close(ended) }()
	defer func() { _, _ = cmd.Process.Kill(), said.Close(); <-ended }()

	var url string
	for lines := bufio.NewScanner(said); url == "" && lines.Scan(); {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	if url == "" {
		return nil, errors.New("rung serve did not start")
	}
	go func() { _, _ = io.Copy(io.Discard, said) }()
	req, _ := http.NewRequest(http.MethodGet, url+"/openapi.json", nil) // the URL has been matched
	req.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var description object
	if err := json.NewDecoder(response.Body).Decode(&description); err != nil || description["paths"] == nil {
		return nil, fmt.Errorf("/openapi.json has no paths: %s", response.Status)
	}
	return openAPIFacts(description), nil
}

func openAPIFacts(description object) (facts []string) {
	for path, item := range members(description["paths"]) {
		for method, operation := range members(item) {
			route, operation := strings.ToUpper(method)+" "+path, members(operation)
			facts = append(facts, route)
			for _, parameter := range items(operation["parameters"]) {
				p := members(parameter)
				facts = append(facts, schemaFacts(fmt.Sprintf("%s %s %s", route, p["in"], p["name"]), p["schema"])...)
			}
			for _, content := range members(members(operation["requestBody"])["content"]) {
				facts = append(facts, schemaFacts(route+" takes", members(content)["schema"])...)
				facts = append(facts, fmt.Sprint(route, " requires ", items(resolve(description, members(content)["schema"])["required"])))
			}
			for status, response := range members(operation["responses"]) {
				for _, content := range members(members(response)["content"]) {
					facts = append(facts, schemaFacts(route+" "+status, members(content)["schema"])...)
				}
			}
		}
	}
	for name, schema := range members(members(description["components"])["schemas"]) {
		facts = append(facts, schemaFacts(name, schema)...)
	}
	return facts
}

func schemaFacts(at string, value any) (facts []string) {
	schema := members(value)
	if name := referenced(schema); name != "" {
		return []string{at + ": " + name}
	}
	if schema["type"] != nil {
		facts = append(facts, fmt.Sprint(at, ": ", schema["type"]))
	}
	for _, choice := range append(items(schema["enum"]), schema["const"]) {
		if choice != nil {
			facts = append(facts, fmt.Sprint(at, " = ", choice))
		}
	}
	properties := members(schema["properties"])
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		facts = append(facts, schemaFacts(at+"."+name, properties[name])...)
	}
	for _, one := range slices.Concat(items(schema["oneOf"]), items(schema["anyOf"]), items(schema["allOf"])) {
		facts = append(facts, schemaFacts(at, one)...)
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if schema[keyword] != nil {
			facts = append(facts, schemaFacts(at+"[]", schema[keyword])...)
		}
	}
	return facts
}

func referenced(schema object) string {
	ref, _ := schema["$ref"].(string)
	return ref[strings.LastIndex(ref, "/")+1:]
}

func resolve(description object, schema any) object {
	if name := referenced(members(schema)); name != "" {
		return members(members(members(description["components"])["schemas"])[name])
	}
	return members(schema)
}

func members(value any) object {
	o, _ := value.(object)
	return o
}

func items(value any) []any {
	list, _ := value.([]any)
	return slices.Clip(list)
}
