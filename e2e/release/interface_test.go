package release

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/config"
	"session-bridge/internal/testbed"
)

var update = flag.Bool("update", false, "add what is new to the snapshot of the interface")

// The snapshot holds one fact a line. A program may rely on each, so none may go.
const snapshot = "testdata/interface.txt"

// commandFacts reads commands and flags from the help, as a user finds them. Each help must have an example.
func commandFacts(bed *testbed.Bed, path ...string) []string {
	command := strings.Join(append([]string{"bridge"}, path...), " ")
	_, help, _ := strings.Cut(bed.Bridge(bed.Root, append(path, "--help")...).Exits(0).Stdout, "Usage:")
	testbed.Contains(bed.T, help, "Examples:")
	facts := []string{"command " + command}
	own, _, _ := strings.Cut(help, "Global Flags:")
	for _, match := range regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S)?`).FindAllStringSubmatch(own, -1) {
		kind := map[bool]string{true: "switch", false: "option"}[match[3] == ""]
		for _, name := range match[1:3] {
			if name != "" && name != "-h" && name != "--help" {
				facts = append(facts, fmt.Sprint(kind, " ", command, " ", name))
			}
		}
	}
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z]+) {2,}[A-Z]`).FindAllStringSubmatch(own, -1) {
		if match[1] != "help" && match[1] != "bridge" {
			facts = append(facts, commandFacts(bed, append(slices.Clip(path), match[1])...)...)
		}
	}
	return facts
}

type schema struct {
	Type                                                       any
	Properties                                                 map[string]*schema
	Items                                                      *schema
	AnyOf, OneOf                                               []*schema
	Required                                                   []string
	Enum                                                       []any
	Default                                                    json.RawMessage
	Minimum, Maximum, MinLength, MaxLength, MinItems, MaxItems json.Number
}

// facts says what a schema accepts. A limit that is loosened has its line edited by hand.
func (s *schema) facts(path string) (facts []string) {
	add := func(format string, args ...any) {
		facts = append(facts, "argument "+path+" "+fmt.Sprintf(format, args...))
	}
	if s.Type != nil {
		add("takes %v", s.Type)
	}
	for _, value := range s.Enum {
		add("may be %v", value)
	}
	if s.Default != nil {
		add("defaults to %s", s.Default)
	}
	if s.Enum == nil && s.Type != "boolean" && s.Type != "object" {
		add("ranges over [%s, %s]", s.Minimum+s.MinLength+s.MinItems, s.Maximum+s.MaxLength+s.MaxItems)
	}
	if s.Type == "object" {
		add("requires only %v", slices.Sorted(slices.Values(s.Required)))
	}
	for name, property := range s.Properties {
		facts = append(facts, property.facts(path+"."+name)...)
	}
	if s.Items != nil {
		facts = append(facts, s.Items.facts(path+"[]")...)
	}
	for _, choice := range slices.Concat(s.AnyOf, s.OneOf) {
		facts = append(facts, choice.facts(path)...)
	}
	return facts
}

func TestTheInterfaceOnlyGrows(t *testing.T) {
	bed := testbed.New(t)
	facts := commandFacts(bed)
	var tools []struct {
		Name, Family, Tier, Group string
		InputSchema               *schema
		ResultKeys                []string
	}
	bed.Bridge(bed.Root, "tools", "--json").Exits(0).JSON(&tools)
	for _, tool := range tools {
		facts = append(facts, strings.TrimSpace(fmt.Sprint("tool ", tool.Name, " ", tool.Family, " ", tool.Tier, " ", tool.Group)))
		facts = append(facts, tool.InputSchema.facts(tool.Name)...)
		for _, key := range tool.ResultKeys {
			facts = append(facts, "result "+tool.Name+" has "+key)
		}
	}
	for _, setting := range config.Default().Settings() {
		facts = append(facts, "setting "+setting.Key+" takes "+setting.Takes)
	}

	data, err := os.ReadFile(snapshot)
	testbed.Must(t, err)
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	for _, fact := range promised {
		if !slices.Contains(facts, fact) {
			t.Errorf("no longer true: %s", fact)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, facts))))
	if *update {
		testbed.Must(t, os.WriteFile(snapshot, []byte(strings.Join(all, "\n")+"\n"), 0o644))
	} else if len(all) > len(promised) {
		t.Errorf("%d new facts are not in the snapshot; run `make docs`", len(all)-len(promised))
	}
}
