import re
from pathlib import Path

from monitor import digest
from tests.app.digesting import BAD_DAY, HOSTILE, two_days


def test_the_digest_stands_alone_fits_a_phone_and_prints_on_two_sheets(db, browser):
    two_days(db)
    digest(since=BAD_DAY, until="2020-01-03T08:00", output="day.html")
    with browser.new_context(viewport={"width": 340, "height": 700}) as context:
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(Path("day.html").resolve().as_uri())
        assert set(asked) <= {page.url}
        assert page.locator("script, img").count() == 0
        assert HOSTILE in page.locator("#heard").inner_text()
        assert page.get_by_role("link").get_attribute("href") == 'https://b.example/"><b>'
        assert page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")
        assert page.locator(".plot .line").count() == 2
        if browser.browser_type.name == "chromium":
            assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) in (1, 2)
