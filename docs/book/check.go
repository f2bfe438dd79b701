package main

import (
	"errors"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
)

// The pages are all generated, so "<" in text is escaped and values are quoted.
var (
	linkAttribute = regexp.MustCompile(`<\w[^<>]*?\s(href|src)="([^"]*)"`)
	idAttribute   = regexp.MustCompile(`<\w[^<>]*?\sid="([^"]*)"`)
)

// checkLinks reports each link to a file or an anchor that the site lacks, and
// each script or image that would need a network.
func checkLinks(site fs.FS) error {
	links := map[string][][]string{} // by page
	exists := map[string]bool{}      // files, and FILE#ID
	err := fs.WalkDir(site, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		exists[name] = true
		if path.Ext(name) != ".html" {
			return nil
		}
		page, err := fs.ReadFile(site, name)
		for _, m := range idAttribute.FindAllSubmatch(page, -1) {
			exists[name+"#"+html.UnescapeString(string(m[1]))] = true
		}
		links[name] = linkAttribute.FindAllStringSubmatch(string(page), -1)
		return err
	})
	if err != nil {
		return err
	}
	delete(links, "404.html") // its links start at a server's root

	var problems []error
	for _, page := range slices.Sorted(maps.Keys(links)) {
		for _, m := range links[page] {
			attribute, link := m[1], html.UnescapeString(m[2])
			u, err := url.Parse(link)
			switch {
			case err != nil:
				problems = append(problems, fmt.Errorf("%s: %w", page, err))
			case u.Host != "" && attribute == "src":
				problems = append(problems, fmt.Errorf("%s: %s needs a network", page, link))
			case u.Host == "" && u.Scheme == "" && !exists[resolve(page, u)]:
				problems = append(problems, fmt.Errorf("%s: %s leads nowhere", page, link))
			}
		}
	}
	return errors.Join(problems...)
}

func resolve(page string, link *url.URL) string {
	if link.Path != "" {
		page = path.Join(path.Dir(page), link.Path)
	}
	if link.Fragment != "" {
		page += "#" + link.Fragment
	}
	return page
}
