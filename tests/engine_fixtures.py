"""The engines that tests run on. Spark joins with `--spark`, since it takes minutes."""

import pytest

from patronage.engines.duck import DuckDB
from patronage.engines.spark import Spark


def pytest_addoption(parser):
    parser.addoption("--spark", action="store_true", help="also run every SQL test on Spark")


def pytest_generate_tests(metafunc):
    if "engine" in metafunc.fixturenames:
        names = ["duckdb", *["spark"] * metafunc.config.getoption("--spark")]
        metafunc.parametrize("engine", names, indirect=True)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--spark"):
        items[:] = [item for item in items if not {"spark", "cluster"} & {*item.fixturenames}]


@pytest.fixture(scope="session")
def spark_session():
    """One session for all tests, set for tiny tables: compiling costs more than it saves."""
    with Spark(memory_limit="4GB", threads=2) as first:
        first.session.conf.set("spark.sql.shuffle.partitions", 2)
        first.session.conf.set("spark.sql.codegen.wholeStage", "false")
        first.session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
        yield first.session


@pytest.fixture
def spark(spark_session):
    with Spark(spark_session) as engine:
        yield engine


@pytest.fixture
def engine(request):
    """Every test of SQL takes this, and so runs on each engine."""
    return request.getfixturevalue("spark") if request.param == "spark" else DuckDB()
