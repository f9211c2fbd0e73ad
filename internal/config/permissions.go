package config

import (
	"reflect"
	"strings"
)

// Permission overrides whether a tool needs approval. "" leaves that to its tier.
type Permission string

// The values of a permissions setting.
const (
	Allow Permission = "allow"
	Ask   Permission = "ask"
	Deny  Permission = "deny"
)

// Permissions holds a Permission for each tier and each family of tools.
type Permissions struct {
	Read    Permission `toml:"read" enum:"allow,ask,deny" doc:"Tools that only read. Unset, they just run."`
	Write   Permission `toml:"write" enum:"allow,ask,deny" doc:"Tools that change or run something. Unset, they need approval."`
	Raw     Permission `toml:"raw" enum:"allow,ask,deny" doc:"Tools that run any code in the editor or browser. Unset, they need approval."`
	Mesh    Permission `toml:"mesh" enum:"allow,ask,deny" doc:"The mesh_* tools."`
	Editor  Permission `toml:"editor" enum:"allow,ask,deny" doc:"The editor family. A family wins over a tier, unless the tier is denied."`
	Edit    Permission `toml:"edit" enum:"allow,ask,deny" doc:"The edit family."`
	Run     Permission `toml:"run" enum:"allow,ask,deny" doc:"The run family."`
	Debug   Permission `toml:"debug" enum:"allow,ask,deny" doc:"The debug family."`
	VSCode  Permission `toml:"vscode" enum:"allow,ask,deny" doc:"The vscode family."`
	Browser Permission `toml:"browser" enum:"allow,ask,deny" doc:"The browser family."`
	Claude  Permission `toml:"claude" enum:"allow,ask,deny" doc:"The claude family."`
	Bridge  Permission `toml:"bridge" enum:"allow,ask,deny" doc:"The bridge family."`
}

// For returns the permission for a tool of that tier and family, and the
// setting that decides it, or that would. A denial of either binds.
func (p Permissions) For(tier, family string) (Permission, string) {
	byTier, byFamily := p.named(tier), p.named(family)
	if byFamily != Deny && (byTier == Deny || (byFamily == "" && byTier != "")) {
		return byTier, permissionsPrefix + tier
	}
	return byFamily, permissionsPrefix + family
}

const permissionsPrefix = "permissions."

func (p Permissions) named(name string) Permission {
	if field, ok := fieldNamed(reflect.TypeFor[Permissions](), name); ok {
		return Permission(reflect.ValueOf(p).FieldByIndex(field.Index).String())
	}
	return ""
}

// Loosens reports whether setting key to value may let a tool run with less
// approval than now. The value "" stands for removing the key.
func (c *Config) Loosens(key, value string) bool {
	name, ok := strings.CutPrefix(key, permissionsPrefix)
	now, next := c.Permissions.named(name), Permission(value)
	return ok && next != now && next != Deny && (next != Ask || now == Deny)
}
