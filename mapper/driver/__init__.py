"""Options, the pipeline that runs the stages, and its result: explained, stored and run."""
