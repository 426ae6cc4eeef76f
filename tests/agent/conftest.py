import pytest

from tests.agent.harness import Recorder


@pytest.fixture
def recorder():
    made = Recorder()
    with made.tracer:
        yield made
