package mesh

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// sharedFile holds the JSON keys of `bridge overlap`.
type sharedFile struct {
	File     string   `json:"file"`
	Kind     string   `json:"kind"`
	Sessions []string `json:"sessions"`
	Lines    []int    `json:"lines"`
}

func (w *world) overlap(folder string, words ...string) string {
	w.t.Helper()
	return fmt.Sprint(decode[[]sharedFile](w.Bridge(w.Dir(folder), append([]string{"overlap", "--json"}, words...)...).Exits(0)))
}

// shop makes a repository with a file of 60 lines, and a worktree for each branch.
func (w *world) shop(branches ...string) {
	var text strings.Builder
	for line := 1; line <= 60; line++ {
		fmt.Fprintf(&text, "price %d;\n", line)
	}
	w.Write("shop/prices.txt", text.String())
	w.Write("shop/.gitignore", "server.pid\n")
	w.repository("shop")
	for _, branch := range branches {
		w.git(w.Dir("shop"), "worktree", "add", "-q", "../"+branch)
	}
}

var order = regexp.MustCompile(`Step (\d+): (\S+) ?(.*)`)

// obeying does what a prompt such as "Step 1: change 5" says, and then says "Finished 1".
func (w *world) obeying(r modelapi.Request) modelapi.Reply {
	orders := order.FindAllStringSubmatch(r.Text, -1)
	if orders == nil {
		return modelapi.Say("Noted.")
	}
	step, verb, rest := orders[len(orders)-1][1], orders[len(orders)-1][2], orders[len(orders)-1][3]
	folder, line, _ := strings.Cut(rest, " ")
	file := w.Root + "/" + folder + "/prices.txt"
	switch {
	case verb == "change" && r.LastTool == "":
		return modelapi.Call("Read", args{"file_path": file})
	case verb == "change" && r.LastTool == "Read":
		return modelapi.Call("Edit", args{"file_path": file, "old_string": "price " + line + ";", "new_string": "cost of step " + step + ";"})
	case verb == "run" && r.LastTool == "":
		return modelapi.Call("Bash", args{"command": rest})
	case verb == "look" && r.LastTool == "":
		hint := regexp.MustCompile(`git_diff\(peer: "(\w+)", file: "(\S+)", base: "(\w+)"\)`).FindStringSubmatch(r.Text)
		return call("git_diff", args{"peer": hint[1], "file": hint[2], "base": hint[3]})
	}
	return modelapi.Say("Finished " + step + ".")
}

// steps returns a function that gives a client an order, and returns all that its model has read while carrying it out.
func steps(api *modelapi.Server) func(client *claudetty.Client, order string) string {
	step := 0
	return func(client *claudetty.Client, order string) (read string) {
		step++
		before := len(api.Requests())
		client.Type(fmt.Sprintf("Step %d: %s", step, order))
		client.WaitFor(fmt.Sprintf("Finished %d.", step))
		for _, r := range api.Requests()[before:] {
			read += r.NewText + r.ResultText()
		}
		return read
	}
}

func TestTwoWorktreesLearnOfTheirConflict(t *testing.T) {
	w := newWorld(t)
	w.shop("taxes", "coupons")
	api := modelapi.Start(t, w.obeying)
	taxes, coupons := w.claude(api, "taxes", "--allowedTools", "Edit,Bash"), w.claude(api, "coupons", "--allowedTools", "Edit")
	do := steps(api)
	w.awaitState("coupons", "listening")
	read := do(taxes, "change taxes 5") + do(taxes, "run git -c user.name=t -c user.email=t@example.com commit -qam taxes") + do(coupons, "change coupons 50")
	lacks(t, read+taxes.Screen()+coupons.Screen(), "bridge: ")
	equal(t, "the list", w.overlap("shop"), "[{prices.txt merges [coupons taxes] []}]")

	contains(t, do(coupons, "change coupons 5"), "Your prices.txt", "taxes (on taxes)", "both change line 5", "mesh_ask")
	screen := coupons.WaitFor("bridge: prices.txt conflicts with taxes (on taxes):")
	t.Log("\n" + screen)
	equal(t, "the lines that its user sees", strings.Count(screen, "bridge:"), 1)
	contains(t, do(coupons, "look"), "+cost of step 1;")
	equal(t, "the list", w.overlap("shop"), "[{prices.txt conflict [coupons taxes] [5]}]")
	coupons.Type("/bridge overlap")
	coupons.WaitFor("prices.txt  conflict  coupons, taxes  both change line 5")

	screen = ansi.Strip(w.terminal(w.Dir("shop"), 100, "$B top").shows("2 in conflict"))
	t.Log("\n" + screen)
	contains(t, screen, "[conflict]", "conflicts with coupons in prices.txt")
	screen = ansi.Strip(w.terminal(w.Dir("shop"), 100, "$B overlap; $B peers").shows("exit 0"))
	t.Log("\n" + screen)
	contains(t, screen, "both change line 5", "× conflicts with taxes in prices.txt")

	// The other session was not woken, and has the note with its next turn.
	for _, r := range api.Requests() {
		lacks(t, r.Text, "coupons (on coupons)")
	}
	read = do(taxes, "run true")
	t.Log("\n" + read)
	contains(t, read, "coupons (on coupons)", "both change line 5")
	equal(t, "whether the note has started a session", w.peer("coupons").Started || w.peer("taxes").Started, false)
}

func TestOneCheckoutAsksBeforeAPeersWorkIsTaken(t *testing.T) {
	w := newWorld(t)
	w.shop()
	must(t, os.Symlink("shop", w.Root+"/link"))
	api := modelapi.Start(t, w.obeying)
	first, do := w.claude(api, "shop", "-n", "first", "--allowedTools", "Bash"), steps(api)
	do(first, "run echo 'one more;' >> prices.txt")
	second := w.claude(api, "shop", "-n", "second", "--allowedTools", "Edit,Bash,Read", "--add-dir", w.Root+"/link")
	contains(t, do(second, "change link 50"), "first works in this same checkout", "prices.txt")
	second.WaitFor("bridge: first also has uncommitted changes in prices.txt")
	equal(t, "the list", w.overlap("link"), "[{prices.txt same-checkout [first second] []}]")
	do(second, "run echo 'git reset --hard' > notes && git add notes")

	second.Type("Step 9: run git status && git reset --hard")
	screen := second.WaitFor("Do you want to proceed?")
	t.Log("\n" + screen)
	contains(t, strings.Join(strings.Fields(screen), " "), "`git reset --hard` would discard uncommitted work of the session first")
	second.Approve()
	second.WaitFor("Finished 9.")
	equal(t, "the list after that", w.overlap("shop"), "[]")
}

// inServer gives the server an event, as the hooks of tool calls do.
func (c *client) inServer(name string, fields args) string {
	var event args
	must(c.w.t, json.Unmarshal([]byte(c.event(name, fields)), &event))
	return c.OK("hook", event)
}

func (c *client) runsInShell(line string) string {
	command := args{"tool_name": "Bash", "tool_use_id": "t1", "command": line}
	before := c.inServer("PreToolUse", command)
	c.w.Run(c.w.Command(c.folder, "sh", "-c", line)).Exits(0)
	return before + c.inServer("PostToolUse", command)
}

func TestOverlapFollowsOurEditToolsAndTheShell(t *testing.T) {
	w := newWorld(t)
	w.shop("taxes", "coupons")
	w.Write(w.State+"/config.toml", "[permissions]\nwrite = 'allow'\n")
	taxes := w.opened("taxes", "")
	equal(t, "what a lone session hears", taxes.runsInShell("echo taxed >> prices.txt"), "")
	equal(t, "what it has changed", fmt.Sprint(decode[doings](w.Bridge(w.Root, "peers", "taxes", "--json").Exits(0)).Files), "["+w.Root+"/taxes/prices.txt]")
	taxes.runsInShell("echo > rates.txt")
	taxes.hook("Stop", nil)
	contains(t, w.Bridge(w.Dir("shop"), "watch", "taxes").Exits(0).Stdout, "prices.txt, rates.txt")

	edit := args{"file": "prices.txt", "oldText": "price 60;", "newText": "free;"}
	coupons := w.opened("coupons", "")
	lacks(t, coupons.OK("edit_apply", edit), "conflict")
	contains(t, coupons.inServer("PostToolUse", args{"tool_name": toolPrefix + "edit_apply"}), "Your prices.txt", "taxes (on taxes)")
	// A client without hooks has it in the tool's result.
	plain := w.MCP(w.Dir("shop"))
	plain.OK("mesh_start", nil)
	contains(t, plain.OK("edit_apply", edit), "Your prices.txt", "taxes (on taxes)")
	contains(t, plain.OK("mesh_overlap", args{"file": "prices.txt"}), "prices.txt  conflict  shop, taxes", "conflict  coupons, taxes")
	contains(t, plain.OK("mesh_peers", nil), "conflicts with coupons, shop in prices.txt")
	lacks(t, w.mcp("stranger").OK("mesh_peers", nil), "prices.txt")
	piped := w.Bridge(w.Root, "peers").Exits(0).Stdout
	equal(t, "the piped columns", strings.Join(strings.Fields(piped)[:8], " "), "NAME ID STATE PROJECT BRANCH MAIL EDITOR SUMMARY")
	contains(t, piped, " [conflicts with taxes in prices.txt]\n")

	// A conflict goes with its peer, and when the user mends it.
	coupons.Kill()
	contains(t, w.Bridge(w.Root, "peers", "taxes").Stdout, "conflicts with shop in")
	w.git(w.Dir("shop"), "checkout", ".")
	lacks(t, w.Bridge(w.Root, "peers").Stdout, "conflicts")
}

func TestOverlapSaysWhatItCannotDo(t *testing.T) {
	w := newWorld(t)
	w.shop("taxes", "pages")
	shop, _ := w.shell("shop"), w.shell("taxes")
	contains(t, shop.run("overlap").Exits(0).Stdout, "No overlap among the 2 sessions")
	w.Write("shop/new\x1b[2J", "a")
	w.Write("taxes/new\x1b[2J", "b")
	contains(t, shop.run("overlap").Exits(0).Stdout, `new\x1b[2J  conflict  shop, taxes  both add it`)
	equal(t, "another file", w.overlap("shop", "prices.txt"), "[]")
	contains(t, shop.run("overlap", "../elsewhere").Exits(1).Stderr, "outside the repository")
	contains(t, w.Bridge(w.Root, "overlap").Exits(1).Stderr, "in no git repository")

	w.git(w.Dir("pages"), "checkout", "-q", "--orphan", "site")
	w.shell("pages")
	const unborn = "ould not check pages: its branch has no commit yet"
	contains(t, shop.run("overlap", "--json").Exits(0).Stderr, unborn)
	first, second := w.opened("shop", "first"), w.opened("shop", "second")
	contains(t, first.OK("mesh_overlap", nil), unborn)

	first.runsInShell("echo first >> prices.txt")
	stash := args{"tool_name": "Bash", "command": "git stash"}
	contains(t, second.inServer("PreToolUse", stash), `"permissionDecision":"ask"`)
	w.Bridge(w.Root, "config", "overlap", "false").Exits(0)
	equal(t, "what is said once it is off", second.inServer("PreToolUse", stash)+second.runsInShell("echo second >> prices.txt"), "")
	contains(t, shop.run("overlap").Exits(1).Stderr, "overlap = false")
	lacks(t, shop.run("peers").Stdout, "conflicts")
}
