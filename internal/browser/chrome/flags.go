package chrome

import (
	"os"
	"slices"
)

// BaseFlags are what a browser needs on this machine, whoever starts it.
func BaseFlags(headless bool) []string {
	flags := []string{"--disable-background-networking", "--disable-component-update"}
	if headless {
		flags = append(flags, "--headless")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chrome does not start as root with its sandbox.
	}
	return flags
}

func arguments(options Options, profile string) []string {
	args := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile,
		// No first-run questions, keychain prompts or traffic of the browser's own.
		"--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen", "--hide-crash-restore-bubble",
		"--password-store=basic", "--use-mock-keychain", "--disable-breakpad", "--disable-default-apps",
		"--disable-sync", "--disable-component-extensions-with-background-pages",
		// A covered window must go on drawing and running timers.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--disable-popup-blocking", "--disable-hang-monitor", "--disable-ipc-flooding-protection", "--disable-back-forward-cache",
		// Without this, a click on a page that has not painted yet is lost.
		"--allow-pre-commit-input",
		"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,HttpsUpgrades,PaintHolding,RenderDocument," +
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup",
	}
	if options.Headless {
		args = append(args, "--hide-scrollbars", "--mute-audio",
			// A machine without a mouse would fail the page's (hover: hover) queries.
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if options.Profile != "" {
		// This keeps session cookies, which many logins are. The tabs it would restore have been removed.
		args = append(args, "--restore-last-session")
	}
	if options.DebugPort {
		args = append(args, "--remote-debugging-port=0")
	}
	return slices.Concat(args, BaseFlags(options.Headless), options.Flags, []string{"about:blank"})
}
