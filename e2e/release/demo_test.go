package release

import (
	"flag"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/testbed"
)

var picture = flag.Bool("picture", false, "write docs/top.svg from the demo's live view")

// demoBed has the binary where `make demo` builds it, and returns the script's path.
func demoBed(t *testing.T) (bed *testbed.Bed, script string) {
	t.Parallel()
	testbed.Program(t, "git")
	bed = testbed.New(t)
	testbed.Must(t, os.Symlink(testbed.Binary(t), bed.Dir("build")+"/bridge"))
	bed.Setenv("TMPDIR", bed.Dir("demo"))
	return bed, filepath.Join(testbed.Checkout(), "scripts", "demo.sh")
}

func TestTheDemoShowsTheProductAndLeavesNothing(t *testing.T) {
	bed, script := demoBed(t)
	result := bed.Run(bed.Command(bed.Root, "sh", script)).Exits(0)
	testbed.Contains(t, result.Stdout, "Reworking the auth API", "waits at a dialog: Bash: make migrate", "Should shipping be taxed too?",
		"API?\"\nLogin(user) is now Login(ctx, user)",
		"line 1 of cart.py, in its own worktree.\ncoupons changes line 5 of cart.py, in its own worktree.\n  bridge: cart.py conflicts with taxes")
	testbed.Contains(t, strings.Join(strings.Fields(result.Stdout), " "), "cart.py conflict coupons, taxes both change line 5")
	for _, folder := range []string{bed.Home, bed.Dir("demo")} {
		if left, _ := os.ReadDir(folder); len(left) > 0 || result.Stderr != "" {
			t.Fatalf("%s has %v, and stderr %q", folder, left, result.Stderr)
		}
	}
}

func TestTheDemoEndsInTheLiveView(t *testing.T) {
	const columns, rows = 104, 19
	bed, script := demoBed(t)
	tmux := func(words ...string) string {
		return bed.Run(bed.Command(bed.Root, testbed.Program(t, "tmux"), append([]string{"-S", bed.Root + "/tmux"}, words...)...)).Exits(0).Stdout
	}
	shows := func(text string) (screen string) {
		defer func() {
			if t.Failed() {
				t.Log(screen)
			}
		}()
		testbed.Eventually(t, "the terminal to show "+text, func() bool {
			screen = tmux("capture-pane", "-p", "-e")
			return strings.Contains(ansi.Strip(screen), text)
		})
		return screen
	}
	tmux("-u", "-f", "/dev/null", "new-session", "-d", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows), "sh", "-c", `sh "$0" top; echo "exit $?"; cat`, script)
	t.Cleanup(func() { tmux("kill-server") })
	shows("4 sessions, 2 need you, 2 in conflict")
	tmux("send-keys", "j", "j")
	screen := shows("What changed in the auth API?")
	testbed.Contains(t, ansi.Strip(screen), "! dialog", "! question", "conflicts with taxes in cart.py")
	tmux("send-keys", "q")
	shows("exit 0")
	if *picture {
		testbed.Must(t, os.WriteFile(filepath.Join(testbed.Checkout(), "docs", "top.svg"), []byte(svg(screen, columns, rows)), 0o600))
	}
}

var styledText = regexp.MustCompile("\x1b\\[([0-9;]*)m|\n|─+|[^\x1b\n─ ]+( [^\x1b\n─ ]+)*| +")

// svg draws what tmux has captured. Each phrase is pinned to its cells, so that columns line up in any font.
func svg(screen string, columns, rows int) string {
	const cellWidth, cellHeight, margin = 9, 21, 16
	palette := map[string]string{"31": "#ff7b72", "32": "#56d364", "33": "#e3b341", "36": "#56d4dd"}
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" fill="#e6edf3" font-size="15" `+
		`font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace">`+"\n"+`<rect width="100%%" height="100%%" rx="8" fill="#161b22"/>`+"\n",
		columns*cellWidth+2*margin, rows*cellHeight+2*margin)
	column, row, colour, weight := 0, 0, "", ""
	for _, match := range styledText.FindAllStringSubmatch(screen, -1) {
		switch part, width := match[0], ansi.StringWidth(match[0]); part[0] {
		case '\n':
			column, row = 0, row+1
		case ' ':
			column += width
		case '\x1b':
			for code := range strings.SplitSeq(match[1], ";") {
				switch {
				case code == "0":
					colour, weight = "", ""
				case code == "1":
					weight = ` font-weight="bold"`
				case code == "2":
					weight = ` opacity="0.6"`
				case code == "39":
					colour = ""
				case palette[code] != "":
					colour = fmt.Sprintf(` fill=%q`, palette[code])
				}
			}
		default:
			fmt.Fprintf(&out, `<text x="%d" y="%d" textLength="%d"%s>%s</text>`+"\n",
				margin+column*cellWidth, margin+row*cellHeight+15, width*cellWidth, colour+weight, html.EscapeString(part))
			column += width
		}
	}
	return out.String() + "</svg>\n"
}
