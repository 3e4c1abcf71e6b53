"""The HTTP service, built with FastAPI. Its routes are public; the Python names in this package are not.

A request passes the `guard` (token, size, JSON), reaches one of the `routes`, and is validated by `admission`. Then
`jobs` answers it from the `store`, or queues it in a `pool`, where one of the `tasks` calls the library in a child
process. So the event loop never does slow work. Read `routes.py` first, and then `jobs.py`.
"""
