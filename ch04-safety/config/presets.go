package config

// Practice is the name of the provider that answers when nothing is set. It
// has no server: the caller supplies the transport.
const Practice = "practice"

// custom is the provider behind a URL that comes without a name.
const custom = "custom"

// unknownWindow is taken for a model whose window nobody has given.
const unknownWindow = 128_000

// A preset is a provider that needs no defining. Its effort, window and price
// are those of its model and of no other.
type preset struct {
	name, url, keyVariable, model, effort string

	window int
	price  Price
}

// presets are listed, with their sources, in docs/providers.md.
func presets() []preset {
	return []preset{
		// On chat completions these two take tools only with reasoning off.
		{"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6-sol", "none", 922_000, Price{2, 0.2, 10, "2026-12-25"}},
		{"azure", "", "AZURE_OPENAI_API_KEY", "gpt-6-sol", "none", 922_000, Price{}},

		{"anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-opus-5-5", "", 1_000_000, Price{4, 0.2, 20, "2026-12-25"}},
		{"deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-flash", "", 1_000_000, Price{0.3, 0.006, 1.2, "2026-10-27"}},
		{"dashscope", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen3.8-max", "", 991_000, Price{}},
		{"ark", "https://ark.cn-beijing.volces.com/api/v3", "ARK_API_KEY", "doubao-seed-2-1-pro-260915", "", 0, Price{}},
		{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini-3.8-flash", "", 1_048_576, Price{}},
		{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "anthropic/claude-opus-5.5", "", 1_000_000, Price{}},

		{"ollama", "http://localhost:11434/v1", "", "qwen3-coder", "", 0, Price{}},
		{"llamacpp", "http://127.0.0.1:8080/v1", "", "default", "", 0, Price{}},
		{"lmstudio", "http://localhost:1234/v1", "", "openai/gpt-oss-20b", "", 0, Price{}},
	}
}

// builtIn is the weakest layer: the defaults, and each preset as if it stood
// under [providers.NAME] in a file. That is why any of it can be overridden.
func builtIn(rows []*setting) *layer {
	l := newLayer()
	for _, row := range rows {
		if err := l.add(row, "", row.fallback, source{name: "default"}); err != nil {
			panic(err) // the table contradicts itself
		}
	}
	l.section(custom)
	for _, p := range presets() {
		for name, value := range map[string]any{
			"base_url": p.url, "key_variable": p.keyVariable, "model": p.model,
			"effort": p.effort, "context_window": p.window, "price": p.price,
		} {
			if value != "" && value != 0 && value != (Price{}) {
				l.put(entry{setting: find(rows, name, inProvider), provider: p.name, value: value, source: source{name: "preset"}})
			}
		}
	}
	return l
}
