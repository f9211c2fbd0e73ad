package secret

import "testing"

func TestMaskCommand(t *testing.T) {
	for line, want := range map[string]string{
		`GITHUB_TOKEN=abc OPENAI_KEY='a b' make deploy`:            `GITHUB_TOKEN=[masked] OPENAI_KEY=[masked] make deploy`,
		`export AWS_SECRET_ACCESS_KEY="x"; aws s3 ls`:              `export AWS_SECRET_ACCESS_KEY=[masked]; aws s3 ls`,
		`mysql --password=hunter2 --host db && x --api-key abc -v`: `mysql --password=[masked] --host db && x --api-key [masked] -v`,
		`curl -H "Authorization: Bearer abc" -H 'X-Api-Key: k' a`:  `curl -H "Authorization: [masked]" -H 'X-Api-Key: [masked]' a`,
		`curl -u me:pw 'https://a:b@host/x?token=t&page=2'`:        `curl -u me:[masked] 'https://a:xxxxx@host/x?token=[masked]&page=2'`,
		`curl -d '{"user":"me","password":"x"}'`:                   `curl -d '{"user":"me","password":"[masked]"}'`,
		`use sk-ant-0123456789abcdefgh please`:                     `use sk-[masked] please`,
		`TOKEN="cut off in the mid`:                                `TOKEN=[masked]`,
		`go test -run=TestKey --keyboard us KEY=1 task-list`:       `go test -run=TestKey --keyboard us KEY=1 task-list`,
	} {
		if got := MaskCommand(line); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", line, got, want)
		}
	}
}
