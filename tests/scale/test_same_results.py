"""Spark gives what DuckDB gives: in a local session, on a cluster, and through Spark Connect."""

import json
import subprocess
import sys

import cluster as loopback
import pandas as pd
import pytest
from support import real_data, run_cli

import patronage as pt


def assert_same(ours, theirs, tables=None):
    assert set(ours.tables) == set(theirs.tables)
    for name in tables or ours.tables:
        one, other = (result.tables[name].to_pandas() for result in (ours, theirs))
        pd.testing.assert_frame_equal(one, other, check_dtype=False, rtol=1e-6, atol=1e-9, obj=name)
    for key in ("customers", "purchases", "revenue", "notes"):
        assert ours.summary.get(key) == theirs.summary.get(key)


@pytest.mark.parametrize(
    "log", ["online_retail_ii.parquet", "online_retail_raw.csv.gz", "afisha.parquet"]
)
def test_summaries_of_real_logs_are_identical(spark, log):
    ours, theirs = (pt.summarise(real_data(log), engine=engine) for engine in ("duckdb", spark))
    assert ours.histories.to_pylist() == theirs.histories.to_pylist()
    assert ours.notes == theirs.notes


def test_the_default_run_with_a_covariate(spark):
    path, options = (
        real_data("online_retail_ii.parquet"),
        {"covariates": "country", "by": "country"},
    )
    assert_same(pt.value(path, **options), pt.value(path, engine=spark, **options))


@pytest.mark.parametrize("model", ["mbg-cnbd-k", "bg-bb"])
def test_named_models(spark, model):
    path, options = real_data("cdnow_master.parquet"), {"model": model, "report": False}
    assert_same(pt.value(path, **options), pt.value(path, engine=spark, **options))


def test_a_backtest(spark):
    path, options = real_data("cdnow_sample.parquet"), {"model": "bg-nbd", "cutoff": "1997-09-30"}
    assert_same(pt.backtest(path, **options), pt.backtest(path, engine=spark, **options))


def test_subscriptions(spark):
    rows = pt.simulate("bdw", customers=3000)
    assert_same(pt.subscriptions(rows), pt.subscriptions(rows, engine=spark))


def test_a_spark_frame_or_table_goes_in_and_a_spark_frame_comes_out(spark):
    log, options = pt.simulate(customers=500), {"model": "bg-nbd", "report": False}
    frame, expected = spark.session.createDataFrame(log), pt.value(log, **options).summary["clv"]
    frame.createOrReplaceTempView("shop_orders")
    for result in (pt.value(frame, **options), pt.value("shop_orders", engine=spark, **options)):
        total = result.customers.to_spark().groupBy().sum("clv").first()[0]
        assert total == pytest.approx(expected, rel=1e-6)


@pytest.fixture
def cluster(request):
    with getattr(loopback, request.param)() as running:
        yield running


@pytest.mark.parametrize("cluster", ["standalone", "connect"], indirect=True)
def test_on_a_cluster_that_loses_a_worker(cluster, tmp_path):
    options = [real_data("cdnow_master.parquet"), "--no-report", "--format", "parquet", "--json"]
    expected = json.loads(run_cli("value", *options, "--out", tmp_path / "duckdb").stdout)
    command = [sys.executable, "-m", "patronage", "value", *options, "--out", tmp_path / "spark"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--master", cluster.address], **pipes) as job:
        said = []
        for line in job.stderr:
            said.append(line)
            if "Learning" in line and cluster.workers:  # It holds part of the rows by now.
                loopback.kill(cluster.workers[0])
        printed = job.stdout.read()
    assert job.returncode == 0, "".join(said)
    assert [worker.poll() is None for worker in cluster.workers] in ([False, True], [])
    assert json.loads(printed)["clv"] == pytest.approx(expected["clv"], rel=1e-6)
    assert_same(pt.load_result(tmp_path / "duckdb"), pt.load_result(tmp_path / "spark"))
