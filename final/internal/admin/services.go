package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/final/internal/api"
)

// Services lists every provider. It contacts none.
func (a *Admin) Services(ctx context.Context) (api.Services, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, err := a.survey()
	if err != nil {
		return api.Services{}, err
	}
	list := api.Services{FixedBy: s.fixedBy()}
	for _, name := range s.names() {
		list.Services = append(list.Services, a.describe(ctx, s, name))
	}
	return list, nil
}

func (a *Admin) describe(ctx context.Context, s survey, name string) api.Service {
	said := s.about(name)
	service := api.Service{
		Name: name, Kind: s.kind(name), Default: name == s.current, Key: "none",
		API:     cmp.Or(said.named("api").text(), "chat"),
		BaseURL: a.redact(said.named("base_url").text()),
		Model:   said.named("model").text(),
	}
	service.Added = service.Default || name == config.Practice || len(said) > len(said.from(byDefault))

	if key, ok := said.named(keyField).first(); ok && key.Place == bySaving {
		service.Key = "saved"
	} else if ok && name != config.Practice {
		service.Key, service.KeySource = "variable", key.Source
	} else if variable := said.named("key_variable").text(); variable != "" {
		service.Key, service.KeySource = "missing", variable
	}
	for _, st := range said.named("headers") {
		service.Headers = slices.AppendSeq(service.Headers, maps.Keys(st.Value.(config.Headers)))
	}
	service.Headers = slices.Compact(slices.Sorted(slices.Values(service.Headers)))
	if st, ok := said.from(byUser).named("context_window").first(); ok {
		service.ContextWindow = st.Value.(int)
	}
	if st, ok := said.from(byUser).named("price").first(); ok {
		price := st.Value.(config.Price)
		service.Price = &api.Price{Input: price.Input, Output: price.Output}
		if price.Cached != price.Input {
			service.Price.Cached = &price.Cached
		}
	}
	service.Overridden = map[string]string{}
	for _, st := range slices.Backward(said.overriding().named("base_url", "api", "model", "context_window", "price")) {
		service.Overridden[st.Name] = st.Source
	}

	if service.Added { // only a load knows of trust, and of a key that is malformed
		if loaded, err := a.load(ctx, s, name, ""); err != nil {
			service.Problem = a.redact(err.Error())
		} else {
			service.API, service.Model = loaded.Provider.API, loaded.Provider.Model
		}
	}
	return service
}

func (s survey) kind(name string) string {
	defined := s.about(name).inTable(true)
	switch {
	case name == config.Practice || name == custom:
		return name
	case len(defined.from(byDefault)) > 0:
		return "preset"
	case len(defined.from(byProject)) > 0 && len(defined.from(byUser)) == 0:
		return "project"
	}
	return "own"
}

// fixedBy names what keeps the user's file from choosing another provider: a
// stronger choice, or a loose field that would follow the choice to a stranger.
func (s survey) fixedBy() string {
	if backend, ok := s.all.named("backend").first(); ok && s.current == "" {
		return backend.Source
	}
	loose := s.loose()
	st, _ := slices.Concat(s.all.named("provider"), loose.named("base_url"), loose.named(keyField, "model")).overriding().first()
	return st.Source
}

// Choose makes a service and a model the user's default.
func (a *Admin) Choose(ctx context.Context, choice api.DefaultModel) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, err := a.survey()
	if err != nil {
		return err
	}
	name := choice.Provider
	if err := s.find(name); err != nil {
		return err
	}
	fixedBy := s.fixedBy()
	if name == s.current && name != custom && len(s.all.named("provider")) > 0 && len(s.all.named("provider").overriding()) == 0 {
		fixedBy = "" // only the model changes
	}
	if st, ok := s.about(name).named("model").overriding().first(); ok {
		fixedBy = cmp.Or(fixedBy, st.Source)
	}
	if fixedBy != "" {
		return api.Errorf(api.Conflict, "the default is fixed by %s; remove that and start Rung again, or choose a model for one topic", fixedBy)
	}
	if _, err := a.load(ctx, s, name, choice.Model); err != nil {
		return a.fail(api.BadSettings, err)
	}

	if name == custom { // it has no name to save, and naming it would set its URL aside
		err = a.folders().Save(config.Change{Name: "model", Value: cmp.Or(choice.Model, s.about(name).named("model").text())})
	} else if err = a.folders().Save(s.keepForLater(name)...); err == nil {
		_, err = a.folders().SaveProvider(name, choice.Model)
	}
	if err != nil {
		return a.fail(api.BadSettings, err)
	}
	return a.reload()
}

// keepForLater copies into the old default's table what the top of the file
// says of it, so that it still works, and its key still goes to the same place.
func (s survey) keepForLater(next string) (changes []config.Change) {
	if next == s.current || s.current == custom || s.current == config.Practice {
		return nil
	}
	said := s.about(s.current)
	top := said.from(byUser).inTable(false)
	if url := top.named("base_url").text(); url != "" {
		changes = append(changes, config.Change{Provider: s.current, Name: "base_url", Value: url})
	}
	if model := top.named("model").text(); model != "" && len(said.inTable(true).named("model")) == 0 {
		changes = append(changes, config.Change{Provider: s.current, Name: "model", Value: model})
	}
	return changes
}
