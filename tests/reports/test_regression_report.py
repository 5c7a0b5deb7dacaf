import textbayes as tb
from tests.ratings import ratings


def test_the_page_draws_every_document_and_shows_markup_as_text(tmp_path, browser):
    markup = "awful <b>x</b> <script>document.title = 1</script>"
    texts, targets = ratings(60, seed=1)
    result = tb.evaluate(tb.TextRegressor().fit(*ratings(100)), [*texts, markup], [*targets, 99])
    result.save_report(tmp_path / "p.html")
    browser.open(tmp_path / "p.html")
    assert browser.texts("h1") == ["Evaluation on 61 documents"]
    assert browser.evaluate("document.querySelectorAll('#predictions circle').length") == 61
    assert browser.texts(".document")[0] == markup
    assert browser.problems() == []
