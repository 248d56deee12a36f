import pytest

from long_jobs import contents, save, write_film


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """Tests must not change it."""
    return write_film(tmp_path_factory.mktemp("film"))


@pytest.fixture(scope="session")
def uninterrupted(film, tmp_path_factory):
    save(film, folder := tmp_path_factory.mktemp("whole"))
    return contents(folder)
