package config

import (
	"context"
	"os"
	"reflect"
	"strings"
	"testing"

	"session-bridge/internal/statedir"
)

func fileWith(t *testing.T, source string) *File {
	file := &File{Dir: statedir.Dir(t.TempDir())}
	if err := os.WriteFile(file.Path(), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestFilesReadTheSameHoweverTheyAreWritten(t *testing.T) {
	const clean = "autoStart = true\nshare = [\"editor\"]\n[permissions]\nraw = \"deny\"\n"
	want := Default()
	want.AutoStart, want.Share, want.Permissions.Raw = true, []string{"editor"}, Deny
	for _, source := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSuffix(clean, "\n"), "future = 1\n" + clean + "[later]\nx = 1\n",
		"# Mine\n\n\tautoStart=true # yes\nshare = [\n  'editor',\n]\npermissions = { raw = 'deny' }\n", "\"autoStart\" = true\npermissions.raw = \"deny\"\nshare = [\"editor\"]",
	} {
		got, err := fileWith(t, source).Load()
		if got.Unknown = nil; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %+v, %v", source, got, err)
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for source, want := range map[string]string{
		"\nautoStart = \"yes\"":                    `line 2: autoStart must be true or false, not "yes"`,
		"\r\n\r\nhistoryDays = 0\r\n":              "line 3: historyDays must be a whole number from 1",
		"share = [\n\"all\"]":                      "line 1: share must be a list of",
		"watch = \"poll\"\n[permissions]\nwirte=1": "line 3: there is no setting permissions.wirte",
		"\n[permission]\nwrite = \"deny\"":         "line 2: there is no setting permission",
		"\npermissions = { raw = \"never\" }":      "line 2: permissions.raw must be one of",
		"\nwatch =\u00a0\"poll\"":                  "line 2: unexpected character U+00A0 at",
		"watch = “poll”":                           "line 1: unexpected character U+201C '“' at",
		"permissions = \"deny\"":                   "line 1: permissions must be a section",
		"watch = \"poll\"\nwatch = poll":           "line 2: ",
		"watch = \"poll\"\n\nwatch = \"events\"\n": "line 3: ",
	} {
		if _, err := fileWith(t, source).Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", source, err, want)
		}
	}
}

func TestAnEditKeepsTheRest(t *testing.T) {
	for _, c := range []struct{ before, key, value, after string }{
		{"", "autoStart", "true", "autoStart = true\n"},
		{"# Mine\n  watch=\"poll\" # why\n", "watch", "events", "# Mine\n  watch = \"events\" # why\n"},
		{"share = [\n \"debug\",\n]\nautoStart = true", "share", "editor, browser", "share = [\"editor\",\"browser\"]\nautoStart = true\n"},
		{"[permissions]\r\nraw = \"deny\"\r\n", "autoStart", "true", "autoStart = true\r\n[permissions]\r\nraw = \"deny\"\r\n"},
		{"watch = \"poll\"\n[permissions] # tight\n\n[later]\n", "permissions.raw", "deny", "watch = \"poll\"\n[permissions] # tight\nraw = \"deny\"\n\n[later]\n"},
		{"permissions.raw = \"deny\"\n", "permissions.write", "ask", "permissions.raw = \"deny\"\npermissions.write = \"ask\"\n"},
		{"# Mine\nwatch = \"poll\" # why\nautoStart = true\n", "watch", "", "# Mine\nautoStart = true\n"},
	} {
		file := fileWith(t, c.before)
		var err error
		if c.value == "" {
			err = file.Unset(context.Background(), c.key)
		} else {
			err = file.Set(context.Background(), c.key, c.value)
		}
		if got, _ := os.ReadFile(file.Path()); err != nil || string(got) != c.after {
			t.Errorf("%s in %q gives %q, %v", c.key, c.before, got, err)
		}
	}
}

func TestADenialBindsAndOtherwiseTheFamilyWins(t *testing.T) {
	for _, c := range []struct{ tier, family, want Permission }{
		{"", "", ""}, {Allow, "", Allow}, {Allow, Ask, Ask}, {Ask, Allow, Allow}, {Deny, Allow, Deny}, {Allow, Deny, Deny},
	} {
		if got, _ := (Permissions{Write: c.tier, Edit: c.family}).For("write", "edit"); got != c.want {
			t.Errorf("tier %q and family %q give %q", c.tier, c.family, got)
		}
	}
}

func TestLoosens(t *testing.T) {
	for _, c := range []struct {
		now        Permissions
		key, value string
		want       bool
	}{
		{Permissions{}, "permissions.write", "deny", false}, {Permissions{}, "permissions.read", "ask", false}, {Permissions{}, "permissions.write", "allow", true},
		{Permissions{Raw: Deny}, "permissions.raw", "ask", true}, {Permissions{Raw: Deny}, "permissions.raw", "", true},
		{Permissions{Raw: Allow}, "permissions.raw", "ask", false}, {Permissions{}, "autoStart", "true", false},
	} {
		if got := (&Config{Permissions: c.now}).Loosens(c.key, c.value); got != c.want {
			t.Errorf("%s = %q after %+v: got %v", c.key, c.value, c.now, got)
		}
	}
}
