from dibr_engine.testing import check_filler


def test_the_installed_filler_keeps_the_contract():
    check_filler("stretch")
