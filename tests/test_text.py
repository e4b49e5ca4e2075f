import re

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from playground.text import encodable, find_quote, printable, sentences, word_diff
from playground.tui.widgets.text import wrap

PROSE = st.text("ab .\n!界", max_size=60)


@given(st.text(st.characters(exclude_categories=())))
def test_printable_text_holds_nothing_that_a_terminal_obeys(text):
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", printable(text))
    assert printable(text).encode().decode() == printable(encodable(printable(text)))


@given(PROSE, PROSE)
def test_a_diff_spells_both_texts(old, new):
    steps = word_diff(old, new)
    assert "".join(text for change, text in steps if change != "removed") == new
    assert " ".join(text for change, text in steps if change != "added").split() == old.split()


@given(PROSE)
def test_every_sentence_is_a_quote_and_no_letter_is_lost(text):
    found = sentences(text)
    assert all(find_quote(sentence, text) for sentence in found)
    assert re.findall(r"\w", "".join(found)) == re.findall(r"\w", text)


@given(PROSE, st.integers(2, 12))
def test_wrapping_fits_the_width_and_loses_only_white_space(text, width):
    rows = [text[start:end] for start, end in wrap(text, 0, width)]
    assert max(map(cell_len, rows)) <= width
    assert "".join("".join(rows).split()) == "".join(text.split())
