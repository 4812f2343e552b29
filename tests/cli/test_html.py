"""The HTML report as a file. tests/tools has it in a browser."""

import base64
import hashlib
import json
from html.parser import HTMLParser

from profiles import profile, site
from support import Case

HOSTILE = ["</script><script>window.hacked=1</script>", "<img src=x onerror=window.hacked=1>", "<!--<script>", "</pre></noscript><b>",
           "\"'`&amp;${window.hacked=1}\\", "__proto__", "constructor"]


def hostile_profile():
    return profile(
        meta={"host": HOSTILE[0], "command": HOSTILE[1], "notes": HOSTILE, "options": {text: text for text in HOSTILE}},
        modules=[{"path": text} for text in HOSTILE],
        frames=[{"module": i, "offset": 1, "function": text, "file": text} for i, text in enumerate(HOSTILE)],
        sites=[site(stack=[i], program=text, labels={text: text}) for i, text in enumerate(HOSTILE)])


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, "text": "", **dict(attributes)})

    def handle_endtag(self, tag):
        self.elements.append({"tag": "/" + tag, "text": ""})

    def handle_data(self, data):
        if self.elements:
            self.elements[-1]["text"] += data

    def all(self, tag):
        return [element for element in self.elements if element["tag"] == tag]


class Html(Case):
    def output(self, content, format):
        return self.comptrace("report", "--format", format, "-", input=json.dumps(content)).stdout

    def test_it_holds_the_whole_profile_and_the_text_for_those_without_scripts(self):
        content = hostile_profile()
        page = Page(self.output(content, "html"))
        self.assertEqual(json.loads(page.all("script")[1]["text"]), json.loads(self.output(content, "json")))
        self.assertEqual(page.all("pre")[0]["text"], self.output(content, "text"))

    def test_a_large_profile_is_left_out_but_all_its_sites_are_there(self):
        scripts = Page(self.output(profile(sites=[site(labels={"n": str(n)}) for n in range(20_001)]), "html")).all("script")
        self.assertEqual([script.get("id") for script in scripts], [None, "report"])
        self.assertEqual(len(json.loads(scripts[1]["text"])["label_sets"]), 20_001)

    def test_users_text_adds_no_markup(self):
        plain, hostile = (Page(self.output(content, "html")).elements for content in (profile(), hostile_profile()))
        self.assertEqual([{**element, "text": ""} for element in hostile], [{**element, "text": ""} for element in plain])

    def test_the_policy_allows_its_own_script_and_style_and_nothing_from_elsewhere(self):
        page = Page(self.output(profile(), "html"))
        script, style = (base64.b64encode(hashlib.sha256(page.all(tag)[0]["text"].encode()).digest()).decode() for tag in ("script", "style"))
        self.assertEqual([element["content"] for element in page.all("meta") if "http-equiv" in element],
                         [f"default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; "
                          "img-src data:; base-uri 'none'; form-action 'none'"])
        self.assertEqual([element[link] for element in page.elements for link in ("src", "href") if link in element], ["data:,"])
