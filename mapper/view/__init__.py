"""Pictures, data frames and pages that show a result.

`usage` works out what a mapping occupies in each slot, and every view reads that: the SVG `pictures` (drawn in
`draw/`), the data `frames`, the `comparison` of results, and the HTML `report` (whose templates are in `page/`). Read
`usage.py` first, and then `report.py`.
"""
