"""A stand-in for X's rules, filtered stream and recent search."""

import html
import re
from datetime import datetime, timedelta
from itertools import count

from tests.servers.base import TOKEN, Feed, encode

PROBLEMS = "https://api.x.com/2/problems/"
TOO_MANY_CONNECTIONS = {
    "title": "ConnectionException",
    "connection_issue": "TooManyConnections",
    "type": PROBLEMS + "streaming-connection",
}
CLOSE = object()  # in the log, ends the stream properly


def problem(kind, **fields):
    return {"title": kind, "type": PROBLEMS + kind, **fields}


def matches(rule, text):
    """Enough of the rule language for tests: one of the quoted terms occurs."""
    terms = re.findall(r'(?<!-)"([^"]+)"', rule) or rule.split()[:1]
    return any(term.lower() in text.lower() for term in terms)


class X(Feed):
    name = "x"
    search_delay = timedelta(seconds=30)

    def __init__(self, now=None):
        super().__init__(now)
        self.rules = {}  # by id
        self.rules_per_page = 1000
        self.posts = []  # pairs of a time and a post
        self.billed = set()
        self._numbers = count(100)
        self.environment = {
            "MONITOR_X__BASE_URL": f"http://{self.address}",
            "X_BEARER_TOKEN": TOKEN,
        }

    def add_rule(self, value, tag=None, rule_id=None):
        rule = {"id": rule_id or str(next(self._numbers)), "value": value}
        self.rules[rule["id"]] = rule | ({"tag": tag} if tag else {})
        return self.rules[rule["id"]]

    def publish(self, text, beside=(), quoting="", **fields):
        """`beside` adds keys next to `data`. The stream also matches the text that it quotes."""
        self.drop_departed()
        now = self.now()
        milliseconds = int(now.timestamp() * 1000) - 1288834974657
        post_id = str((milliseconds << 22) + next(self._numbers))
        post = {
            "id": post_id,
            "text": html.escape(text, quote=False),
            "author_id": "501",
            "lang": "en",
            "created_at": f"{now:%Y-%m-%dT%H:%M:%S}.000Z",
            "edit_history_tweet_ids": [post_id],
        } | fields
        self.posts.append((now, post))
        whole = text + str(fields) + str(beside) + quoting
        rules = [
            {"id": rule["id"]}
            for rule in list(self.rules.values())
            if matches(rule["value"], whole) and not (quoting and "-is:quote" in rule["value"])
        ]
        line = encode({"data": post, "matching_rules": rules, **dict(beside)})
        self.archive.append(line)
        if rules:
            self.add((post_id, line))
        return post_id

    def publish_junk(self):
        self.send_raw(b"{oops")

    def send_raw(self, line):
        self.add((None, line if line is CLOSE else encode(line)))

    def answer(self, request):
        if not request.authorised:
            return request.reply(401, {"title": "Unauthorized", "detail": "Unauthorized"})
        routes = {
            "/2/tweets/search/stream": self._stream,
            "/2/tweets/search/stream/rules": self._change_rules if request.json else self._rules,
            "/2/tweets/search/recent": self._search,
        }
        return routes[request.route](request)

    def _stream(self, request):
        self.drop_departed()
        if not self.rules:
            return request.reply(409, problem("no-rules"))
        if self.streams:
            return request.reply(429, TOO_MANY_CONNECTIONS)
        with self.streaming(request) as runs:
            request.start(200, {"Transfer-Encoding": "chunked"})
            for run in runs:
                for post_id, line in run or [(None, b"")]:
                    if line is CLOSE:
                        return request.send_chunk(b"")
                    self.billed.update(filter(None, [post_id]))
                    request.send_chunk(line + b"\r\n")
        return None

    def _rules(self, request):
        start = int(request.query.get("pagination_token", 0))
        end, rules = start + self.rules_per_page, list(self.rules.values())
        meta = {"next_token": str(end)} if rules[end:] else {}
        request.reply(200, {"meta": meta} | ({"data": rules[start:end]} if rules else {}))

    def _change_rules(self, request):
        for rule_id in request.json.get("delete", {}).get("ids", ()):
            del self.rules[rule_id]
        data, errors = [], []
        for rule in request.json.get("add", ()):
            if same := [r for r in self.rules.values() if r["value"] == rule["value"]]:
                errors.append(problem("duplicate-rules", id=same[0]["id"], value=rule["value"]))
            elif "nonsense:" in rule["value"] or rule["value"].count('"') % 2:
                errors.append(problem("invalid-rules", value=rule["value"], details=["bad syntax"]))
            else:
                data.append(self.add_rule(rule["value"], rule.get("tag")))
        reply = {"meta": {"summary": {"created": len(data)}}, "data": data, "errors": errors}
        request.reply(201, {key: value for key, value in reply.items() if value})

    def _search(self, request):
        query, now = request.query, self.now()
        start, end = datetime.fromisoformat(query["start_time"]), now - self.search_delay
        if "end_time" in query:
            end = datetime.fromisoformat(query["end_time"])
        size = int(query["max_results"])
        too_late = max(start, end) > now - self.search_delay / 3
        if too_late or start < now - timedelta(days=7) or not 10 <= size <= 100:
            return request.reply(400, problem("invalid-request", detail="a parameter is wrong"))
        found = [
            post
            for time, post in reversed(self.posts)
            if start <= time < end
            and int(post["id"]) < int(query.get("next_token", 2**63))
            and matches(query["query"], post["text"])
        ]
        page = found[:size]
        self.billed.update(post["id"] for post in page)
        meta = {"result_count": len(page)} | (
            {"next_token": page[-1]["id"]} if found[size:] else {}
        )
        return request.reply(200, {"meta": meta} | ({"data": page} if page else {}))
