import pytest

from patronage.engines import open_engine


@pytest.fixture(params=["duckdb"])
def engine(request):
    """Every test of SQL takes this, and so runs on each engine."""
    return open_engine(request.param)
