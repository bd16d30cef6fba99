"""What a page tells search engines and social sites."""

import json

from support.documents import saying, sources, translated

DATA = {
    "@type": "FAQPage",
    "inLanguage": "en-GB",
    "author": {"@type": "Person", "name": "Ann Lee"},
    "mainEntity": [{"@type": "Question", "name": "Why?", "acceptedAnswer": {"text": "It rains."}}],
}
PAGE = '<head><script type="application/ld+json">{}</script></head>'


def test_the_text_of_linked_data_is_translated_and_cannot_end_its_script():
    page = PAGE.format(json.dumps(DATA))
    assert sources("html", page) == ["Why?", "It rains."]
    result = translated("html", page, saying(text := '"a" </script>'))
    data = json.loads(result[result.index("{") : result.index("</script>")])
    assert (data["inLanguage"], data["author"]) == ("de", DATA["author"])
    assert data["mainEntity"][0]["acceptedAnswer"]["text"] == text


def test_a_template_of_linked_data_stays():
    assert not sources("html", PAGE.format('{"headline": {{ title | jsonify }}}'))


def test_open_graphs_locale_becomes_the_targets():
    page = '<meta property="og:locale" content="{}">'
    page += '<meta property="og:locale:alternate" content="fr_FR">'
    result = translated("html", page.format("en_US") + "<p>Hi</p>")
    assert result == page.format("de_DE") + "<p>HI</p>"
