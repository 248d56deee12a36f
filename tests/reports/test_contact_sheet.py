import numpy as np
import pytest

from dibr_engine.reports.contact_sheet import captioned


@pytest.mark.parametrize("name", ["补", "λ", "ü", "ṩ"])
def test_no_letter_becomes_a_question_mark(name):
    tile, *marks = (captioned(text, np.zeros((1, 300, 3), np.uint8)) for text in (name, "?", "??", "???"))
    assert not any(np.array_equal(tile, each) for each in marks)
