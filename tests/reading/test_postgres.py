"""Against a real server, started here on loopback."""

import postgres
import pytest
from adbc_driver_postgresql import dbapi
from postgres import PASSWORD
from samples import customers_of, expected_customers, shop
from support import run_cli

import patronage as pt


@pytest.fixture(scope="module")
def url():
    if not postgres.programs():
        pytest.skip("needs a PostgreSQL server's programs")
    rows = ", ".join(f"('{who}', '{day} 10:00+00', {amount})" for _, who, day, amount in shop())
    with postgres.server() as address:
        with dbapi.connect(address, autocommit=True) as database, database.cursor() as cursor:
            cursor.execute(
                "CREATE TABLE orders (email text, created_at timestamptz, total numeric)"
            )
            cursor.execute(f"INSERT INTO orders VALUES {rows}")
            cursor.execute("CREATE SEQUENCE counter")
        yield address


@pytest.mark.parametrize("how", [{}, {"table": "orders"}, {"query": "SELECT * FROM orders"}])
def test_a_table_or_a_query(url, how):
    assert customers_of(pt.read_orders(url, **how)) == expected_customers()


def test_nothing_can_be_written(url):
    with pytest.raises(pt.InputError, match="read-only"):
        pt.read_orders(url, query="SELECT *, nextval('counter') FROM orders")
    with pytest.raises(pt.InputError, match="has no table"):
        pt.read_orders(url, table="orders; DROP TABLE orders")
    assert pt.read_orders(url).rows_read == len(shop())


def test_the_password_appears_nowhere(url, tmp_path):
    runs = [
        run_cli("value", url, "--out", tmp_path / "out", "--report-names"),
        run_cli("value", url, "--query", "SELEC", expect=2),
        run_cli("value", url.replace("owner", "stranger"), expect=2),
        run_cli("value", url.replace(PASSWORD, f"{PASSWORD}@/x"), expect=2),
    ]
    shown = [done.stdout + done.stderr for done in runs]
    shown += [path.read_text("utf-8") for path in (tmp_path / "out").iterdir()]
    assert not [text for text in shown if PASSWORD in text]
