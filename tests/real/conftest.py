from contextlib import closing
from pathlib import Path

import pytest

from tests.real.lab import Lab
from tests.real.namespace import Namespace


@pytest.fixture
def lab(home, system_path, tmp_path_factory):
    """See lab.py. A module that uses it sets `pytestmark = pytest.mark.real`."""
    with closing(Namespace(home)) as namespace:  # first, so that nothing is downloaded where it could not be run
        lab = Lab(namespace, home, Path.cwd(), tmp_path_factory.mktemp("lab"), system_path)
        with closing(lab.model):
            yield lab
