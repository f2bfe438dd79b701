package permit

import (
	"path"
	"slices"
	"strings"
)

// IsSecret reports whether an absolute path is where keys or passwords are
// usually kept. It goes by names, and follows no link.
func IsSecret(abs string) bool {
	all := names(abs)
	name, folders := all[len(all)-1], all[:len(all)-1]
	in := func(wanted ...string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return listed(folder, wanted...) })
	}
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	extension := path.Ext(name)

	switch {
	case listed(name, ".ssh", ".gnupg", ".aws") || in(".ssh", ".gnupg", ".aws"):
		return true
	case listed(name, ".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials"):
		return true
	case name == "config" && in(".kube"), name == "config.json" && in(".docker"), name == "environ" && in("proc"):
		return true
	case extension == ".env" || strings.HasPrefix(name, ".env."):
		// A folder named .env is a Python environment.
		return !says("example", "sample", "template", ".dist", ".defaults") && !isDir(abs)
	case in("testdata", "node_modules", "site-packages"):
		return false // keys there are published, and tests need them
	case extension == ".pem":
		return says("key", "priv") || !says("cert", "chain", "pub", "bundle") && name != "ca.pem"
	case listed(extension, ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore"):
		return true
	}
	kind, isKey := strings.CutPrefix(name, "id_")
	kind, _, _ = strings.Cut(kind, "_")
	return isKey && extension == "" && listed(kind, "rsa", "dsa", "ecdsa", "ed25519")
}
