"""`mapping.json`: its schema, the ways between that and a `Result`, and its older versions."""
