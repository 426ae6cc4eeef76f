import pytest

from tests.dashboard.replay.scenes import Watch, open_report


@pytest.fixture
def show(page, tmp_path):
    """Opens a scene's report. The test fails if the page throws, breaks its policy or contacts anything."""
    watch = Watch(page)
    yield lambda scene, address="", marks=None: open_report(page, tmp_path, scene, address, marks)
    assert watch.faults == []
