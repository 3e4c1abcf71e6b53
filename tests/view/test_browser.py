import html
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import mapper
from mapper.ir.cycle_count import CycleCount
from mapper.view.pictures import names
from tests.planned import planned

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")


@pytest.fixture(scope="module")
def tab():
    """A page, with the requests that it makes and the errors that it has."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1300, "height": 900})
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        yield page, requests, errors


@pytest.fixture
def show(tab, tmp_path):
    """Opens HTML from a file. Afterwards, there must have been no error and no request for anything else."""
    (page, requests, errors), file = tab, tmp_path / "page.html"
    requests.clear()
    errors.clear()

    def show(text):
        file.write_text(text, encoding="utf-8-sig")
        page.goto(file.as_uri())
        return page

    yield show
    assert set(requests) == {file.as_uri()}
    assert not errors


def attributes(scope, selector, name):
    return scope.locator(selector).evaluate_all("(all, name) => all.map(each => each.getAttribute(name))", name)


def visible_ops(scope):
    return sorted(map(int, attributes(scope, "[data-picture=array] [data-op]:visible", "data-op")))


def ops_in_slot(result, slot):
    return sorted(result.placements().query("slot == @slot").op)


def busiest_op(result):
    return int(result.routes().query("kind == 'link'").source.mode()[0])


def test_choosing_an_op_highlights_its_routes_and_its_instruction(show, result):
    page, op = show(result.report()), busiest_op(result)
    page.click(f'[data-picture=graph] [data-op="{op}"]')

    steps = result.routes().query("source == @op or target == @op")
    hops = steps.query("kind == 'link'").drop_duplicates(["x", "y", "to_x", "to_y", "time"])
    lit = page.locator("[data-picture=array] .routed:has(polygon)")
    assert sorted(each.split(", ")[-1] for each in lit.locator("title").all_text_contents()) == sorted(
        f"({hop.x},{hop.y}) → ({hop.to_x},{hop.to_y}) at time {hop.time}" for hop in hops.itertuples()
    )
    assert all(each.locator("polygon").first.is_visible() for each in lit.all())
    dimmed = page.locator("[data-picture=array] [data-value]:not(.routed)").first
    assert float(dimmed.evaluate("each => getComputedStyle(each).opacity")) < 0.5

    instruction = next(each for _, each in result.program.instructions() if each.id == op)
    line = page.locator(".line.chosen")
    assert line.locator("code").inner_text().startswith(instruction.opcode)
    assert f"(t={instruction.time}," in line.inner_text()
    assert line.evaluate("each => getComputedStyle(each).backgroundColor") == "rgb(255, 233, 138)"
    assert page.inner_text("[data-card]:visible code") == line.locator("code").inner_text()
    assert page.locator(".line.routed").count() > 0
    assert op in visible_ops(page)

    page.keyboard.press("Escape")
    assert page.locator(".chosen, .routed, .choosing").count() == 0


def test_an_op_can_be_chosen_anywhere(show, result):
    page = show(result.report())
    for place in ("[data-picture=array]", "[data-picture=reservations]", ".program"):
        mark = page.locator(f"{place} [data-op]:not(.chosen):visible").last
        op = mark.get_attribute("data-op")
        mark.click()
        assert page.input_value("select") == op
    page.select_option("select", "0")
    assert set(attributes(page, ".chosen", "data-op")) == {"0"}


def test_stepping_goes_round_the_slots(show, result):
    page = show(result.report())
    for slot in (*range(result.ii), 0):
        assert page.inner_text("output") == str(slot)
        assert visible_ops(page) == ops_in_slot(result, slot)
        assert set(attributes(page, ".line.now", "data-slot")) == {str(slot)}
        page.get_by_label("Next slot").click()
    page.get_by_label("Previous slot").click()
    page.keyboard.press("ArrowLeft")
    assert visible_ops(page) == ops_in_slot(result, result.ii - 1)
    page.get_by_label("Slot", exact=True).fill("1")
    assert visible_ops(page) == ops_in_slot(result, 1)


def test_displays_on_one_page_leave_each_other_and_the_page_alone(show, result, case):
    outside = "<h1>a heading</h1><p class='quiet'>text</p><table><tr><td>a cell</td></tr></table>"
    styles = """() => ["h1", "p", "td"].map(tag => {
        const style = getComputedStyle(document.querySelector(tag));
        return [style.font, style.color, style.margin, style.padding, style.border];
    })"""
    before = show(outside).evaluate(styles)
    displays = (result, case("no unit"), result, mapper.compare(result, case("king")))
    page = show(outside + "".join(each._repr_html_() for each in displays))
    first, _, second = page.locator(".mapper-report").all()

    second.get_by_label("Next slot").click()
    assert (visible_ops(first), visible_ops(second)) == (ops_in_slot(result, 0), ops_in_slot(result, 1))
    first.locator("select").select_option(str(busiest_op(result)))
    assert first.locator(".routed").count() > 0
    assert second.locator(".routed, .chosen").count() == 0
    assert visible_ops(second) == ops_in_slot(result, 1)
    assert page.evaluate(styles) == before


def test_the_report_works_in_a_sandboxed_frame(show, result):
    source = html.escape(result.report())
    page = show(f'<iframe sandbox="allow-scripts" width="1200" height="800" srcdoc="{source}"></iframe>')
    frame = page.frame_locator("iframe")
    frame.get_by_label("Next slot").click()
    assert visible_ops(frame) == ops_in_slot(result, 1)


def test_a_comparison_marks_the_rows_that_differ(show, case):
    page = show(mapper.compare(case("one tile"), case("8x8"), case("no unit"))._repr_html_())
    marked = set(page.locator("tr.differs th").all_inner_texts())
    assert {"arch", "ii", "tiles"} <= marked
    assert not {"kernel", "target"} & marked
    assert page.locator("svg").count() == 2


def test_users_text_stays_text(show, marked_up, markup):
    comparison = mapper.compare(marked_up, marked_up)._repr_html_()
    common = ("name", "arch", "recipe", "bound")
    pages = {marked_up.report(): ("note", "why"), marked_up._repr_html_(): ("note", "why"), comparison: ()}
    for text, others in pages.items():
        page = show(text)
        assert page.evaluate("window.ran") is None
        assert page.locator("img").count() == 0
        shown = page.inner_text("body")
        assert all(f"{field} {markup}" in shown for field in (*common, *others))


def test_nothing_is_drawn_outside_its_picture(show, mapped):
    page = show("".join(mapped.picture(name).svg for name in names(mapped)))
    clipped = """all => all.filter(svg => {
        const box = svg.lastChild.getBBox(), { width, height } = svg.viewBox.baseVal, margin = 8;
        return Math.min(box.x, box.y, width - box.x - box.width - 2 * margin, height - box.y - box.height - 2 * margin)
            < -margin;
    }).map(svg => svg.getAttribute("aria-label"))"""
    assert page.locator("svg").evaluate_all(clipped) == []


def test_a_plan_shows_where_its_cycles_go_and_each_configuration(show):
    plan = planned()
    page = show(plan.report())
    assert "120 cycles, 2 configurations" in page.inner_text("h1")
    cells = [row.locator("td").all_inner_texts() for row in page.locator(".cycles tr").all()[1:]]
    assert [[cell.strip() for cell in row[2:7]] for row in cells] == [
        ["1", "30", "25.0%", "2.5%", str(plan.configurations[0].ii)],
        ["1", "90", "75.0%", "0.5%", str(plan.configurations[1].ii)],
    ]
    sections = page.locator(".configuration .mapper-report").all()
    assert [section.is_visible() for section in sections] == [False, True]
    for number, (section, part) in enumerate(zip(sections, plan.configurations, strict=True)):
        page.get_by_label(f"Show configuration {number}").click()
        assert not sections[1 - number].is_visible()
        assert f"Found by: {part.explanation.method}" in section.inner_text()
        assert f"Proved by: {part.explanation.proof}" in section.inner_text()
        assert visible_ops(section) == ops_in_slot(part, 0)
        section.get_by_label("Next slot").click()
        assert visible_ops(section) == ops_in_slot(part, 1 % part.ii)
    sections[1].locator("select").select_option("0")
    assert (sections[0].locator(".chosen").count(), sections[1].locator(".chosen").count() > 0) == (0, True)


def test_a_plans_text_stays_text(show, markup):
    count = CycleCount(9, f"formula {markup}", f"assumption {markup}", limit=f"limit {markup}")
    first, second = planned().configurations
    parts = replace(first, recipe=f"recipe {markup}"), replace(second, notes=(f"note {markup}",))
    page = show(replace(planned(), cycles=count, plan=replace(planned().plan, parts=parts))._repr_html_())
    assert page.evaluate("window.ran") is None
    shown = page.inner_text("body")
    assert all(f"{field} {markup}" in shown for field in ("formula", "assumption", "limit", "recipe", "note"))
