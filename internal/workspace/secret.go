package workspace

import (
	"path/filepath"
	"strings"
)

// Secret reports whether a clean absolute path names a file whose text must
// never be shown. It goes by names alone and follows no link. The folders above
// the workspace don't count, so a project may live under one called secrets.
func (w Workspace) Secret(path string) bool {
	if rel, ok := w.inside(path); ok {
		path = rel
	}
	// The usual macOS file system ignores case.
	folders, name := filepath.Split(strings.ToLower(path))
	for folder := range strings.SplitSeq(folders, "/") {
		if secretFolder(folder) {
			return true
		}
	}
	return secretFile(name)
}

func secretFolder(name string) bool {
	switch name {
	// .git holds remotes' credentials, and every committed secret.
	case "secrets", ".secrets", ".ssh", ".gnupg", ".aws", ".git":
		return true
	}
	return strings.HasPrefix(name, ".env")
}

func secretFile(name string) bool {
	name = strings.TrimSuffix(name, "~")
	extension := filepath.Ext(name)
	switch extension {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx":
		return true
	case ".bak", ".orig", ".old":
		return secretFile(strings.TrimSuffix(name, extension))
	case "":
		for _, sshKey := range [...]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
			if strings.HasPrefix(name, sshKey) {
				return true
			}
		}
	}
	switch name {
	case ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".credentials.json":
		return true
	}
	return strings.HasPrefix(name, ".env")
}
