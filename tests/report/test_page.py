"""Reports in a real browser."""

import json
import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from samples import paper_table

import patronage as pt

MARKUP = "</script><img src=x onerror=alert(1)>{{7*7}}"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def orders():
    log = pt.simulate(customers=900).to_pandas()
    log["channel"] = [MARKUP if who[-1] in "012" else "search" for who in log["customer_id"]]
    log.loc[log["customer_id"] == log["customer_id"][0], "channel"] = "Jane Roe"
    return log.assign(customer_id=log["customer_id"] + "@example.com")


JOBS = {
    "value": lambda: pt.value(orders(), margin=0.4, by="channel", cac=60, covariates="channel"),
    "no amounts": lambda: pt.value(orders().drop(columns="amount")),
    "list": lambda: pt.subscriptions(
        pt.simulate("sbg").to_pandas().assign(plan=lambda t: [MARKUP, "plus"] * (len(t) // 2)),
        by="plan",
    ),
    "cohorts": lambda: pt.subscriptions(
        pd.DataFrame(paper_table(13), columns=["cohort", "tenure", "active"])
    ),
    "backtest": lambda: pt.backtest(orders(), model=["auto", "bg-bb"], cutoff="2023-12-31"),
    "backtest of a list": lambda: pt.backtest(pt.simulate("bdw")),
    "whatif": lambda: pt.whatif(retention=(0.63, 0.74)),
    "compare": lambda: pt.compare(
        *(pt.value(orders(), as_of=day, report=False) for day in ("2024-06-30", None))
    ),
}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def report(browser, tmp_path_factory):
    """The result, its folder, the page once drawn, and whatever went wrong on the way."""
    made = {}

    def open_report(kind):
        if kind not in made:
            result, page, faults = JOBS[kind](), browser.new_page(), []
            folder = result.save(tmp_path_factory.mktemp("report") / "out")
            address = (folder / "report.html").as_uri()
            page.on("console", lambda said: said.type == "error" and faults.append(said.text))
            page.on("pageerror", faults.append)
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda asked: asked.url != address and faults.append(asked.url))
            page.goto(address)
            page.wait_for_selector("body[data-drawn]")
            made[kind] = result, folder, page, faults
        return made[kind]

    return open_report


def figure(text):
    return float(text.replace(",", "").replace("\N{MINUS SIGN}", "-"))


@pytest.mark.parametrize("kind", JOBS)
def test_every_chart_draws_offline_without_a_fault(report, kind):
    result, _, page, faults = report(kind)
    charts = page.locator(".chart").all()
    assert [chart.get_attribute("data-chart") for chart in charts] == list(pt.charts(result)) != []
    for chart in charts:
        assert chart.locator("svg g.role-mark > path").count(), chart.get_attribute("data-chart")
    assert faults == []
    assert not re.search(r"\b(NaN|nan|None|undefined|inf)\b", page.inner_text("body"))


@pytest.mark.parametrize("kind", ["value", "list"])
def test_markup_in_a_name_stays_text(report, kind):
    _, _, page, faults = report(kind)
    assert MARKUP in page.locator("table").evaluate_all("all => all.map(t => t.textContent).join()")
    assert (page.locator("img").count(), faults) == (0, [])


def test_a_bar_has_a_tooltip_with_its_figure(report):
    result, _, page, _ = report("value")
    page.locator("[data-chart=forecast] g.mark-rect path").nth(20).hover()
    month = result.history.to_pylist()[20]
    assert f"{month['revenue']:,.0f}" in page.inner_text("#vg-tooltip-element")


def test_the_controls_give_the_librarys_numbers(report):
    result, _, page, _ = report("value")
    for name, stop in {"margin": "65%", "discount": "15%"}.items():
        slider = page.locator(f"input[name={name}]")
        slider.fill(str(json.loads(slider.get_attribute("data-stops")).index(stop)))
    run = pt.value(
        orders(), model=result.fit, margin=0.65, discount=0.15, cac=60, report=False
    ).summary
    expected = [run["clv"], run["company"]["value"], run["acquisition"]["value"]]
    shown = [figure(text) for text in page.locator("output").all_inner_texts()]
    assert shown == pytest.approx(expected, abs=0.51)


@pytest.mark.parametrize("kind", ["value", "list"])
def test_the_figures_are_those_of_the_result_files(report, kind):
    _, folder, page, _ = report(kind)
    summary, first_screen = (
        json.loads((folder / "summary.json").read_text()),
        page.inner_text("header"),
    )
    for key in ("clv", "clv_low", "clv_high", "expected_revenue", "revenue_low", "revenue_high"):
        assert f"{summary[key]:,.0f}" in first_screen
    drawn = json.loads(page.locator("[data-chart=forecast] + script").text_content())["data"][
        "values"
    ]
    for part, table, column in (
        ("Actual", "history", "revenue"),
        ("Today's customers", "forecast", "expected_revenue"),
    ):
        saved = pd.read_csv(folder / f"{table}.csv")[column].tolist()
        assert [row["value"] for row in drawn if row["part"] == part] == pytest.approx(saved)
    rows = page.locator(".listing", has_text="Segments by value").locator("tbody tr").all()
    shown = [figure(row.locator("td").nth(5).inner_text()) for row in rows]
    assert shown == pd.read_csv(folder / "segments.csv")["clv"].round().tolist()


def test_nobody_is_named_unless_asked(report, tmp_path):
    text = (report("value")[1] / "report.html").read_text("utf-8")
    assert "@example.com" not in text
    assert "Jane Roe" not in text
    named = pt.value(orders(), model="bg-nbd", report_names=True).save(tmp_path / "out")
    assert "@example.com" in (named / "report.html").read_text("utf-8")


def test_a_section_without_data_says_why(report):
    assert "The data has no amounts." in report("no amounts")[2].inner_text("main")


def test_a_phone_needs_no_sideways_scrolling(report):
    page = report("list")[2]
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_selector("body[data-drawn='375']")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_charts_and_results_show_in_a_notebook(tmp_path):
    result = pt.whatif(retention=(0.63, 0.74))
    chart = pt.charts(result)["gap_map"]
    assert ">You<" in chart._repr_html_()
    assert chart.save(tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert f"{result.summary['clv']:,.0f}" in result._repr_html_()
