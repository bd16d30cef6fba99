"""What the operator gives to all clients: glossaries, memories and the second opinion."""

import pytest
import requests
from playwright.sync_api import expect
from support import T5_SMALL
from support.server import serving
from support.web import add_term, downloaded, drop, row, sentences, settled, translate, visit

from dragoman.errors import InputError
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.served import served_models
from dragoman.server.team import Team

PO = 'msgid ""\nmsgstr "Language: {}\\n"\n\nmsgid "Open the gate"\nmsgstr "{}"\n'
ASKING, FORMAL = "Can you see the door?", "Können Sie die Pforte sehen?"


@pytest.fixture(scope="module")
def team(t5, toys, encoder_home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    (folder / "terms.csv").write_text("en,de\nhouse,Gebäude\ngarden,Park\n")
    more = f'\nmsgid "{ASKING}"\nmsgstr "{FORMAL}"\n'
    (folder / "de.po").write_text(PO.format("de", "Tor auf") + more)
    options = ["--glossary", folder / "terms.csv", "--memory", folder / "de.po", "--check"]
    options += ["-m", resolve(T5_SMALL).path, "-m", toys[1], "--glossaries", folder / "stored"]
    with serving(*options, DRAGOMAN_HOME=str(encoder_home)) as server:
        yield server


def test_they_serve_only_their_own_pairs(team):
    def translated(target):
        q = ["The house is old.", "Open the gate"]
        return team.post("translate", q=q, source="en", target=target).json()["translatedText"]

    assert translated("de") == translated("de-AT") == ["Das Gebäude ist alt.", "Tor auf"]
    assert "maison" in translated("fr")[0] and "Tor" not in translated("fr")[1]
    assert "terms.csv serves en-de\n" in team.log.read_text()


def test_a_requests_own_terms_win(team):
    pair = {"source_lang": "en", "target_lang": "de"}
    id = team.post("v2/glossaries", name="g", entries="House\tHeim", **pair).json()["glossary_id"]
    answer = team.post("v2/translate", text=["The house is in the garden."], glossary_id=id, **pair)
    [done] = answer.json()["translations"]
    assert "Heim" in done["text"] and "Park" in done["text"]


def test_on_every_route_a_match_is_counted_and_a_choice_outweighs_it(team):
    pair, deepl = {"source": "en", "target": "de"}, {"source_lang": "en", "target_lang": "de"}

    def answers(**choice):
        for format, text in (("text", ASKING), ("html", f"<p>{ASKING}</p>")):
            done = team.post("translate", q=text, format=format, **pair, **choice).json()
            yield done["translatedText"], done.get("matches")
        [done] = team.post("v2/translate", text=[ASKING], **deepl, **choice).json()["translations"]
        yield done["text"], done.get("matches")
        file = {"file": ("a.txt", ASKING)}
        done = requests.post(f"{team.url}translate_file", pair | choice, files=file).json()
        yield requests.get(done["translatedFileUrl"]).content.decode(), done.get("matches")

    assert all(FORMAL in text and matches == 1 for text, matches in answers(formality="more"))
    assert all("Kannst du" in text and not matches for text, matches in answers(formality="less"))
    id = team.post("v2/glossaries", name="g", entries="door\tLuke", **deepl).json()["glossary_id"]
    [done] = team.post("v2/translate", text=[ASKING], glossary_id=id, **deepl).json()[
        "translations"
    ]
    assert "Luke" in done["text"] and "matches" not in done


def test_the_page_marks_a_match_and_a_choice_outweighs_it(page, team):
    translate(visit(page, team.url), f"We have a dog. {ASKING}")
    expect(page.locator(".match")).to_have_text(FORMAL)
    expect(page.locator("#status")).to_contain_text("1 match from the team's memory")
    drop(page, {"a.txt": f"We have a dog.\n\n{ASKING}"})
    expect(row(page, "a.txt")).to_contain_text("1 match from the team's memory")
    page.get_by_text("Review report").click()
    marked = page.frame_locator("#report").locator("tbody tr", has_text="from the memory")
    expect(marked).to_contain_text(FORMAL)

    add_term(page, "door", "Luke")
    assert "Luke" in settled(page) and not page.locator(".match").count()
    page.get_by_label("Remove door").click()
    page.select_option("#formality", "informal")
    settled(page)
    assert sentences(page)[1].startswith("Kannst du") and not page.locator(".match").count()
    drop(page, {"b.txt": ASKING})
    assert downloaded(page, "b.txt").startswith(b"Kannst du")


def test_every_kind_of_answer_has_the_second_opinion(team):
    text, pair = "The dog is 12 years old.", {"source": "en", "target": "pt"}
    deepl = {"source_lang": "en", "target_lang": "pt", "tag_handling": "xml"}
    answers = [
        team.post("translate", q=text, **pair).json(),
        team.post("translate", q=f"<p>{text}</p>", format="html", **pair).json(),
        team.post("v2/translate", text=[f"<a>{text}</a>"], **deepl).json()["translations"][0],
        requests.post(f"{team.url}translate_file", pair, files={"file": ("a.txt", text)}).json(),
    ]
    assert len({answer["risk"] for answer in answers}) == 1
    assert all(answer["review"] and answer["warnings"] for answer in answers)  # A random model.


def test_with_no_keys_other_sites_cannot_read_the_teams_translations(team):
    answer = requests.get(f"{team.url}languages", headers={"Origin": "https://a.example"})
    assert "Access-Control-Allow-Origin" not in answer.headers


def test_variants_are_listed_as_each_protocol_spells_them(team):
    listed = {each["code"]: each for each in requests.get(f"{team.url}languages").json()}
    assert {"pt", "pt-BR", "zh", "zh-Hans", "zh-Hant"} <= set(listed["en"]["targets"]) < set(listed)
    assert team.post("translate", q="dog", source="en", target="zh-Hant").ok
    listed = {each["lang"] for each in requests.get(f"{team.url}v3/languages").json()}
    assert {"pt-BR", "pt-PT", "zh-Hans", "zh-Hant"} <= listed


@pytest.fixture(scope="module")
def router(toys):
    return served_models(list(map(str, toys)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("dog,cão\n", "does not name its languages"),
        ("en,ja\ndog,犬\n", "a pair that is served"),
        ("en,pt,zh\ndog,cão,狗\ndog,cão,犬\n", "as both"),
    ],
)
def test_a_glossary_that_would_be_misapplied_or_unused_is_refused(router, tmp_path, content, cause):
    (path := tmp_path / "terms.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        Team(router, [path])


def test_terms_to_keep_serve_every_pair(router, tmp_path):
    (path := tmp_path / "names.csv").write_text("Dragoman\nBig Dog\n")
    assert "Dragoman" in Team(router, [path]).resources("es", "zh").glossary.entries


def test_a_catalogue_is_not_read_backwards_for_a_third_language(router, tmp_path):
    (tmp_path / "es.po").write_text(PO.format("es", "Abre la puerta"))
    with pytest.raises(InputError, match="a pair that is served"):
        Team(router, memories=[tmp_path / "es.po"])
    (tmp_path / "pt.po").write_text(PO.format("pt", "Abra o portão"))
    team = Team(router, memories=[tmp_path])
    assert team.resources("es", "en").memory.exact("Abre la puerta") == "Open the gate"
    assert not team.resources("es", "zh").memory
