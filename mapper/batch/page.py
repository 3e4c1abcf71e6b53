"""`summary.html`: one file that needs no network."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from mapper.batch.job import Row, installed_version
from mapper.batch.names import CHART, REPORT, TABLE
from mapper.driver.options import Options


def summary_html(rows: Sequence[Row], options: Options, chart: str) -> str:
    loader = PackageLoader("mapper.batch")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template("summary.html").render(
        rows=rows,
        tally=tally(rows),
        options=options.model_dump(exclude_defaults=True),
        version=installed_version(),
        chart=b64encode(chart.encode()).decode(),
        table_file=TABLE,
        report_file=REPORT,
        chart_file=CHART,
    )


def tally(rows: Sequence[Row]) -> str:
    statuses = Counter(row.figures.status for row in rows).most_common()
    mapped = sum(row.figures.is_mapped for row in rows)
    return f"{mapped} of {len(rows)} mapped: {', '.join(f'{number} {status}' for status, number in statuses)}"
