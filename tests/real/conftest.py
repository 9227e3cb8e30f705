from contextlib import closing
from pathlib import Path

import pytest

from tests.real.lab import Lab


@pytest.fixture
def lab(home, system_path, tmp_path_factory):
    """See lab.py. A module that uses it sets `pytestmark = pytest.mark.real`."""
    with closing(Lab(home, Path.cwd(), tmp_path_factory.mktemp("lab"), system_path)) as lab:
        yield lab
