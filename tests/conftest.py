import json

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.tools import SHARED
from grncore.cli import main

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def published():
    if not SHARED.is_dir():
        pytest.skip("The published data files are not at hand.")
    return SHARED / "data"


@pytest.fixture
def command(capsys):
    """Run `grncore … --json`. Give the object, or the one line of error."""

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        output = capsys.readouterr()
        assert (status, len(output.err.splitlines())) in ((0, 0), (2, 1))
        return output.err if status else json.loads(output.out)

    return run
