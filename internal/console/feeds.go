package console

import (
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"eim"
	"eim/internal/feed"
	"eim/internal/queue"
)

func (v *visit) feeds() (templ.Component, error) {
	engines, err := v.db.Feeds(v.ctx, "")
	return feedsPage(engines), err
}

func (v *visit) applyFeeds() (string, error) {
	config, err := eim.ReadFeedConfig(v.ctx, "the configuration", strings.NewReader(v.text("config")))
	if err == nil {
		_, err = v.db.ApplyFeeds(v.ctx, config)
	}
	return "/feeds", invalid(err)
}

func (v *visit) runFeed() (string, error) {
	r := queue.FeedRequest{Action: queue.FeedAction(v.text("action")), Engine: v.r.PathValue("name"), Categories: v.r.Form["category"]}
	return v.submit(queue.Work{Feed: &r})
}

func (v *visit) setFeedActive() (string, error) {
	return "/feeds", invalid(v.db.SetFeedActive(v.ctx, v.r.PathValue("name"), v.checked("active")))
}

func feedURL(engine string) string { return "/feeds/" + url.PathEscape(engine) }

func feedRunURL(engine string, action queue.FeedAction, categories ...string) string {
	return feedURL(engine) + "/run?" + url.Values{"action": {string(action)}, "category": categories}.Encode()
}

func categoryStanding(c feed.CategoryStatus) (tone, string) {
	switch {
	case c.Unfinished:
		return bad, "Export not finished"
	case c.NeedsBulk != "":
		return warn, "Needs an export"
	case c.Backlog > 0:
		return info, "Behind"
	}
	return good, "Up to date"
}

func runStanding(r *eim.FeedRun) (tone, string) {
	word := capital(strings.ToLower(string(r.State)))
	switch {
	case r.Error != "":
		return bad, word
	case r.Ended.IsZero():
		return info, word
	}
	return good, word
}

const feedExample = `engines:
  - name: warehouse
    url: s3://BUCKET/eim
    categories:
      - name: Accounts
        table: accounts`
