per_cgra_defaults: {rows: 1, columns: 2}
