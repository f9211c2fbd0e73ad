package browser_test

import (
	"net/url"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func TestAWaitSeesOneVisibleMatchAmongManyHiddenOnes(t *testing.T) {
	testbed.Program(t, "chromium")
	bed := testbed.New(t)
	session := bed.ConnectMCP(bed.Command(bed.Dir("project"), testbed.Binary(t), "mcp", "--approvals", "client"), nil)
	page := strings.Repeat("<p class=busy hidden>Done</p>", 30) + "<p class=busy>Saving</p>"
	session.OK("browser_launch", testbed.Args{"url": "data:text/html," + url.PathEscape(page)})
	session.Fails("browser_wait", testbed.Args{"target": ".busy", "gone": true, "timeoutSeconds": 0.1}, "timeout")
	testbed.Contains(t, session.OK("browser_wait", testbed.Args{"target": ".busy"}), "is visible", "Saving")
}
